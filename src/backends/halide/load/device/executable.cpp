#include "backends/halide/load/device/executable.hpp"

#include "backends/halide/load/device/launcher.hpp"
#include "backends/halide/load/executable.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/packed.hpp"

namespace skerry::halide {
namespace {

using Role = KernelArgument::Role;

/// Tensors follow one another without a gap, so that they are a model's batch as they lie.
std::size_t room_for(const Type& type) { return type.kind() == Kind::image ? aligned(type.bytes()) : type.bytes(); }

Data view_of(const Type& type, std::byte* memory, const Owner& owner, MemorySpace space) {
  if (type.kind() == Kind::tensor) return Tensor::view(type.dtype(), type.shape(), memory, {}, owner, space);
  return packed_image(type, memory, owner, space);
}

/// A sweep's arguments are bound as on the processor, for one strip. Its pictures' addresses are the device's.
class DeviceIsland final : public DeviceExecutable {
 public:
  DeviceIsland(const Target& target, const Island& island, const IslandCode& compiled)
      : target_(target),
        device_(gpu::Device::open(target)),
        island_(island),
        sweeps_(island, compiled.sweeps),
        kernels_(compiled) {
    for (const std::string& code : compiled.device_code) modules_.push_back(device_.driver().load(code));
    if (modules_.size() != compiled.sweeps.size()) fail("the island has no code for a device; build the bundle again");
  }

  void run_batch(std::span<Call> calls) const override {
    for (std::size_t output = 0; output < island_.outputs.size(); ++output) allocate(calls, output);
    Launcher launcher(device_);
    const CallKernel record = [&](std::size_t sweep, void** addresses) { record_sweep(launcher, sweep, addresses); };
    const Allocate allocate_temporary = [&](const Type& type) {
      Data temporary = allocate_output(type, stays_on_device(type) ? target_ : MemorySpace());
      launcher.keep(temporary);
      return temporary;
    };
    for (Call& call : calls) {
      // A kernel that met the host's address would end all work on the card, that of other libraries too.
      for (const Data& input : call.inputs) invariant(input.kind() != Kind::image || input.image().space() == target_);
      launcher.begin_call();
      sweeps_.run(call, record, allocate_temporary);
    }
    launcher.flush();
  }

 private:
  void allocate(std::span<Call> calls, std::size_t output) const {
    const int value = island_.outputs[output];
    std::size_t bytes = 0;
    for (Call& call : calls) {
      if (!call.outputs[output].empty()) continue;
      if (stays_on_device(call.types[value]))
        bytes += room_for(call.types[value]);
      else
        call.outputs[output] = allocate_output(call.types[value]);
    }
    if (bytes == 0) return;
    const std::shared_ptr<std::byte> memory = device_.allocate(bytes);
    std::byte* next = memory.get();
    for (Call& call : calls) {
      if (!call.outputs[output].empty()) continue;
      call.outputs[output] = view_of(call.types[value], next, memory, target_);
      next += room_for(call.types[value]);
    }
  }

  void record_sweep(Launcher& launcher, std::size_t sweep, void** addresses) const {
    const std::vector<KernelArgument>& arguments = sweeps_[sweep].arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto* buffer = static_cast<halide_buffer_t*>(addresses[i]);
      if (arguments[i].role == Role::plane || arguments[i].role == Role::strip) launcher.bind(buffer);
      if (arguments[i].role == Role::partial) launcher.bind_result(buffer);
    }
    launcher.record(kernels_, sweep, *modules_[sweep], {addresses, arguments.size()});
  }

  Target target_;
  gpu::Device& device_;
  const Island& island_;
  SweepSequence sweeps_;
  Kernels kernels_;
  std::vector<std::unique_ptr<gpu::Module>> modules_;
};

}  // namespace

std::unique_ptr<DeviceExecutable> load_device_island(const Target& target, const Island& island, const Bytes& code) {
  return std::make_unique<DeviceIsland>(target, island, island_code_from(code));
}

}  // namespace skerry::halide
