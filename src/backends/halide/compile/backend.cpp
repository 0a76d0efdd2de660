// The backend `halide`, from an island to machine code:
//
//   island_layout  divides the island into sweeps
//   sweep_builder  asks each op's emitter for its formula, and `stages` for the loops around them
//   link           turns the sweeps' Halide modules into one shared object
//
// The folder `load` runs the result, and needs no libHalide.

#include "backends/halide/load/backend.hpp"

#include "backends/halide/compile/device/host_code.hpp"
#include "backends/halide/compile/emitter.hpp"
#include "backends/halide/compile/link.hpp"
#include "backends/halide/compile/sweep_builder.hpp"
#include "backends/halide/compile/targets.hpp"
#include "core/backends.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

IslandCode compile_island(const Island& island, const Halide::Target& target) {
  const IslandLayout layout(island);
  IslandCode compiled;
  std::vector<Halide::Module> modules;
  for (int sweep = 0; sweep < std::ssize(layout.sweeps()); ++sweep) {
    SweepBuilder::Built built = SweepBuilder(layout, sweep, target).build();
    compiled.sweeps.push_back(std::move(built.sweep));
    if (target.has_gpu_feature()) {
      SplitModule split = split_module(built.module);
      built.module = split.host;
      compiled.device_code.push_back(std::move(split.device_code));
    }
    modules.push_back(built.module);
  }
  compiled.shared_object = link_shared_object(modules);
  return compiled;
}

class HalideBackend final : public LoadingBackend {
 public:
  Verdict supports(const Operation& operation) const override {
    const Emitter* emitter = find_emitter(operation);
    if (!emitter) return Verdict::no("it has no fused form");
    return emitter->supports ? emitter->supports(operation) : Verdict::yes();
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
      return to_bytes(compile_island(island, target));
    } catch (const Halide::Error& error) {
      fail("Halide cannot compile an island; the backend opencv may run it instead. {}", error.what());
    }
  }
};

const bool added = add_builtin_backend(std::make_shared<HalideBackend>());

}  // namespace
}  // namespace skerry::halide
