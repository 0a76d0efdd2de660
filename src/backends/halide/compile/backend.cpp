#include "backends/halide/load/backend.hpp"

#include "backends/halide/compile/device/host_code.hpp"
#include "backends/halide/compile/link.hpp"
#include "backends/halide/compile/lowering.hpp"
#include "backends/halide/compile/pass_builder.hpp"
#include "backends/halide/compile/targets.hpp"
#include "core/backends.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

Program compile_program(const Island& island, const Halide::Target& target) {
  const IslandLayout layout(island);
  Program program;
  std::vector<Halide::Module> modules;
  for (int pass = 0; pass < std::ssize(layout.passes()); ++pass) {
    PassBuilder::Built built = PassBuilder(layout, pass, target).build();
    program.passes.push_back(std::move(built.pass));
    if (target.has_gpu_feature()) {
      SplitModule split = split_module(built.module);
      built.module = split.host;
      program.device_code.push_back(std::move(split.device_code));
    }
    modules.push_back(built.module);
  }
  program.shared_object = link_shared_object(modules);
  return program;
}

class HalideBackend final : public LoadingBackend {
 public:
  Verdict supports(const Operation& operation) const override {
    const Lowering* lowering = find_lowering(operation);
    if (!lowering) return Verdict::no("it has no fused form");
    return lowering->supports ? lowering->supports(operation) : Verdict::yes();
  }

  int island_limit() const override { return 32; }

  std::string cache_key(const Island& island) const override { return key_of_code(island); }
  Bytes compile(const Island& island) const override { return generate(island, kernel_target()); }
  Bytes compile_for(const Island& island, const Machine& machine) const override {
    return generate(island, kernel_target(machine));
  }
  Bytes compile_on(Target::Api api, const Island& island, const Machine* host) const override {
    return generate(island, with_device(host ? kernel_target(*host) : kernel_target(), api));
  }

 private:
  static Bytes generate(const Island& island, const Halide::Target& target) {
    try {
      return to_bytes(compile_program(island, target));
    } catch (const Halide::Error& error) {
      fail("Halide cannot compile an island; the backend opencv may run it instead. {}", error.what());
    }
  }
};

const bool added = add_builtin_backend(std::make_shared<HalideBackend>());

}  // namespace
}  // namespace skerry::halide
