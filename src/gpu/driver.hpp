#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

// All that differs between OpenCL and CUDA at run time.

namespace skerry::gpu {

struct Launch {
  const char* kernel = nullptr;
  std::array<std::size_t, 3> blocks{};
  /// In each block.
  std::array<std::size_t, 3> threads{};
  std::size_t shared_bytes = 0;
  /// Where each argument lies, and its size. The value of a buffer is what `Driver::allocate` gave.
  std::span<void*> arguments;
  std::span<const std::size_t> sizes;
};

/// Rows in the host's memory. On the device they have no padding.
struct HostRows {
  void* data = nullptr;
  std::size_t row_bytes = 0;
  std::size_t count = 1;
  std::size_t stride = row_bytes;

  std::size_t bytes() const { return row_bytes * count; }
  bool packed() const { return count == 1 || stride == row_bytes; }
};

/// Kernels that are built for a device.
class Module {
 public:
  virtual ~Module() = default;
  /// Does not wait for the kernel.
  virtual void launch(const Launch& launch) = 0;
};

/// An open device. Any thread may use it, and it does its work in the order that it was given. So memory may be used
/// again as soon as the last kernel that reads it has been launched.
class Driver {
 public:
  virtual ~Driver() = default;

  /// A handle, which the host cannot read through.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void free(void* memory) noexcept = 0;
  /// Both are done with the host's memory when they return.
  virtual void upload(const HostRows& from, void* to) = 0;
  virtual void download(void* from, const HostRows& to) = 0;
  /// From OpenCL C, or from PTX.
  virtual std::unique_ptr<Module> load(const std::string& code) = 0;
};

struct DiscoveredDevice {
  std::string name;
  std::size_t memory = 0;
  std::function<std::unique_ptr<Driver>()> open;
};

/// Each throws an `Error` with the cause and the cure if there is no device.
std::vector<DiscoveredDevice> find_opencl_devices();
std::vector<DiscoveredDevice> find_cuda_devices();

}  // namespace skerry::gpu
