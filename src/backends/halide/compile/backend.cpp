// The backend `halide`, from an island to machine code:
//
//   island_layout  divides the island into sweeps
//   sweep_builder  asks each op's emitter for its formula, and `stages` for the loops around them
//   link/          turns the sweeps' object files into one shared object
//
// The folder `load` runs the result, and needs no libHalide.

#include "backends/halide/load/backend.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "backends/halide/compile/device/host_code.hpp"
#include "backends/halide/compile/emitter.hpp"
#include "backends/halide/compile/link/link.hpp"
#include "backends/halide/compile/sweep_builder.hpp"
#include "backends/halide/compile/targets.hpp"
#include "core/backends.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

/// Formulas are written on the calling thread, since a user's may be. Nearly all the time goes to what follows.
IslandCode compile_island(const Island& island, const Halide::Target& target) {
  const IslandLayout layout(island);
  const std::size_t count = layout.sweeps().size();
  IslandCode compiled;
  std::vector<SweepBuilder::Built> built;
  for (std::size_t sweep = 0; sweep < count; ++sweep) {
    built.push_back(SweepBuilder(layout, static_cast<int>(sweep), target).build());
    compiled.sweeps.push_back(built.back().sweep);
  }
  if (target.has_gpu_feature()) compiled.device_code.resize(count);
  std::vector<Halide::Buffer<std::uint8_t>> objects(count);
  const auto compile_sweep = [&](std::size_t sweep) {
    Halide::Module module = built[sweep].pipeline.compile_to_module(built[sweep].arguments, kernel_name(sweep), target);
    if (target.has_gpu_feature()) {
      SplitModule split = split_module(module);
      module = split.host;
      compiled.device_code[sweep] = std::move(split.device_code);
    }
    // LLVM would end the process if it failed to write a file itself.
    objects[sweep] = module.compile_to_buffer();
  };
  // Isolated, or a thread that waits here could take up another frame's step, and wait for this very plan.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, compile_sweep); });
  std::vector<std::span<const std::uint8_t>> files;
  files.reserve(count);
  for (const Halide::Buffer<std::uint8_t>& object : objects) files.emplace_back(object.data(), object.size_in_bytes());
  compiled.shared_object = link_shared_object(files);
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
