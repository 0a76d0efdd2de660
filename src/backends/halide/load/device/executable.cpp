#include "backends/halide/load/device/executable.hpp"

#include "backends/halide/load/device/launcher.hpp"
#include "backends/halide/load/executable.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

using Role = KernelArgument::Role;

gpu::HostRows rows_of(const Image& image, int plane) {
  const PixelFormat& format = image.format();
  const Size size = format.plane_size(plane, image.size());
  return {image.plane(plane).data, size_of(format.dtype) * format.plane_channels(plane) * size.width,
          static_cast<std::size_t>(size.height), static_cast<std::size_t>(image.plane(plane).stride)};
}

/// A sweep's arguments are bound as on the processor, for one strip. Its buffers are then swapped for the device's.
class DeviceIsland final : public DeviceExecutable {
 public:
  DeviceIsland(gpu::Device& device, const Island& island, const IslandCode& compiled)
      : device_(device), island_(island), sweeps_(island, compiled.sweeps), kernels_(compiled) {
    for (const std::string& code : compiled.device_code) modules_.push_back(device.load(code));
    if (modules_.size() != compiled.sweeps.size()) fail("the island has no code for a device; build the bundle again");
  }

  Planes upload(const Image& from) const override {
    Planes planes(from.format().planes());
    for (int plane = 0; plane < std::ssize(planes); ++plane) planes[plane] = device_.upload(rows_of(from, plane));
    return planes;
  }

  void download(const Planes& from, const Image& to) const override {
    for (int plane = 0; plane < std::ssize(from); ++plane) device_.download(from[plane], rows_of(to, plane));
  }

  std::vector<Planes> start(Call& call, std::vector<Planes> values) const override {
    values.resize(call.types.size());
    sweeps_.run(call, [&](std::size_t sweep, void** arguments) { run_sweep(sweep, arguments, call.types, values); });
    std::vector<Planes> outputs;
    outputs.reserve(island_.outputs.size());
    for (const int value : island_.outputs) outputs.push_back(std::move(values[value]));
    return outputs;
  }

 private:
  void run_sweep(std::size_t sweep, void** addresses, std::span<const Type> types, std::vector<Planes>& values) const {
    const std::vector<KernelArgument>& arguments = sweeps_[sweep].arguments;
    Launcher launcher(device_, *modules_[sweep]);
    std::vector<std::pair<Owner, gpu::HostRows>> tensors;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto [role, value, plane] = arguments[i];
      if (role != Role::plane && role != Role::strip && role != Role::partial) continue;
      halide_buffer_t& buffer = *static_cast<halide_buffer_t*>(addresses[i]);
      buffer.dim[1].stride = buffer.dim[0].extent;
      const Owner memory = role == Role::plane ? values[value].at(plane) : device_.allocate(bytes_of(buffer));
      launcher.bind(&buffer, memory);
      if (types[value].kind() == Kind::tensor)
        tensors.emplace_back(memory, gpu::HostRows{buffer.host, bytes_of(buffer)});
      else if (role == Role::strip)
        values[value].push_back(memory);
    }
    launcher.run(kernels_, sweep, {addresses, arguments.size()});
    for (const auto& [memory, host] : tensors) device_.download(memory, host);
  }

  gpu::Device& device_;
  const Island& island_;
  SweepSequence sweeps_;
  Kernels kernels_;
  std::vector<std::unique_ptr<gpu::Module>> modules_;
};

}  // namespace

std::unique_ptr<DeviceExecutable> load_device_island(const Target& target, const Island& island, const Bytes& code) {
  return std::make_unique<DeviceIsland>(gpu::Device::open(target), island, island_code_from(code));
}

}  // namespace skerry::halide
