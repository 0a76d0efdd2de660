#pragma once

#include <array>
#include <cstdint>

// On a device, a sweep is still a function for the host, which works out sizes and starts kernels in order. It takes
// two more arguments, a `halide_task_t` and a pointer for it, and leaves all work on the device to that function.

struct halide_buffer_t;

namespace skerry::halide {

/// The task's number. Its closure is one of the structures below.
enum class Request : std::int32_t { launch, release };

struct LaunchRequest {
  void* context;
  const char* kernel;
  std::array<std::int32_t, 3> blocks;
  std::array<std::int32_t, 3> threads;
  std::int32_t shared_bytes;
  /// Of each argument: where it lies, up to a null, and whether it is a `halide_buffer_t`.
  const std::uint64_t* sizes;
  void** arguments;
  const std::uint8_t* is_buffer;
};

/// No later kernel reads this stage.
struct ReleaseRequest {
  void* context;
  const halide_buffer_t* buffer;
};

}  // namespace skerry::halide
