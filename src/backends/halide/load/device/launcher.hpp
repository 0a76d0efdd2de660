#pragma once

#include <HalideRuntime.h>

#include <exception>
#include <map>
#include <span>

#include "backends/halide/load/device/requests.hpp"
#include "backends/halide/load/kernels.hpp"
#include "gpu/device.hpp"

namespace skerry::halide {

/// Serves the requests of one sweep at one call.
class Launcher {
 public:
  Launcher(gpu::Device& device, gpu::Module& module) : device_(device), module_(module) {}

  /// Says where a buffer lies on the device. Any other is uploaded when a kernel first needs it or, if the host does
  /// not have it either, allocated.
  void bind(const halide_buffer_t* buffer, Owner memory) { memory_[buffer] = std::move(memory); }
  /// Returns when the last kernel has been started.
  void run(const Kernels& kernels, std::size_t sweep, std::span<void* const> arguments);

 private:
  static int serve(void* user_context, int request, std::uint8_t* closure) noexcept;
  void launch(const LaunchRequest& request);
  const Owner& memory_of(const halide_buffer_t& buffer);

  gpu::Device& device_;
  gpu::Module& module_;
  std::map<const halide_buffer_t*, Owner> memory_;
  /// It cannot be thrown through the sweep's code.
  std::exception_ptr error_;
};

/// Of a buffer without padding.
inline std::size_t bytes_of(const halide_buffer_t& buffer) { return buffer.number_of_elements() * buffer.type.bytes(); }

}  // namespace skerry::halide
