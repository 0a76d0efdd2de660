#include "backends/halide/compile/targets.hpp"

#include "backends/halide/compile/device/stages.hpp"
#include "backends/halide/compile/emitter.hpp"
#include "core/fail.hpp"
#include "platform/build_id.hpp"
#include "platform/processor.hpp"

static_assert(HALIDE_VERSION_MAJOR == 21,
              "Stored kernels call Halide's runtime. If an older bundle no longer runs, raise oldest_plan_version.");

namespace skerry::halide {
namespace {

using Halide::Target;

/// The caller has checked types and sizes, so kernels do not.
Target for_kernels(Target target) {
  target.set_features({Target::NoRuntime, Target::NoAsserts, Target::NoBoundsQuery});
  return target;
}

}  // namespace

Target kernel_target() { return for_kernels(Halide::get_target_from_environment()); }

Target kernel_target(const Machine& machine) {
  Target target(Target::Linux, machine.arch == "arm64" ? Target::ARM : Target::X86, 64);
  if (machine.name == "x86-64-v4") target.set_features({Target::AVX512, Target::AVX512_Skylake});
  if (machine.name == "x86-64-v4" || machine.name == "x86-64-v3")
    target.set_features({Target::SSE41, Target::AVX, Target::AVX2, Target::FMA, Target::F16C});
  return for_kernels(target);
}

Target with_device(Target host, skerry::Target::Api api) {
  // The driver compiles PTX for its own card, so the oldest that it can be asked for serves them all.
  if (api == skerry::Target::Api::cuda)
    host.set_features({Target::CUDA, Target::CUDACapability50});
  else
    host.set_features({Target::OpenCL, Target::CLDoubles});
  return host;
}

std::string key_of_code(const Island& island) {
  for (const Island::Node& node : island.nodes)
    if (find_emitter(node.operation)->from_user) return {};
  static const std::string halide = build_id(reinterpret_cast<const void*>(&Halide::get_host_target));
  if (halide.empty()) return {};
  const char* llvm_arguments = std::getenv("HL_LLVM_ARGS");
  return fmt::format("{} {} {} {} {}x{}", halide, kernel_target().to_string(), own_features(),
                     llvm_arguments ? llvm_arguments : "", block_shape().width, block_shape().height);
}

}  // namespace skerry::halide
