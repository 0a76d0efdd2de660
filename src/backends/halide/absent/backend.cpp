// Stands in for the folder `compile` in the runtime-only library.
#include "backends/halide/load/backend.hpp"

#include "core/backends.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

const char* const reason = "this is Skerry's runtime-only library, which generates no code";

class AbsentCompiler final : public LoadingBackend {
 public:
  Verdict supports(const Operation& /*operation*/) const override { return Verdict::no(reason); }
  std::string cache_key(const Island& /*island*/) const override { return {}; }
  Bytes compile(const Island& /*island*/) const override { fail("{}; use the whole library", reason); }
  Bytes compile_for(const Island& island, const Machine& /*machine*/) const override { return compile(island); }
  Bytes compile_on(Target::Api /*api*/, const Island& island, const Machine* /*host*/) const override {
    return compile(island);
  }
};

const bool added = add_builtin_backend(std::make_shared<AbsentCompiler>());

}  // namespace
}  // namespace skerry::halide
