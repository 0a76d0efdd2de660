// All that differs between OpenCL and CUDA at run time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/device_memory.hpp"

namespace skerry::gpu {

struct Argument {
  /// A number in its low bytes, or an address on the device.
  std::uint64_t bits = 0;
  bool is_buffer = false;
};

/// One run of a kernel.
struct Launch {
  const char* kernel = nullptr;
  std::array<unsigned, 2> blocks{};
  /// In each block.
  std::array<unsigned, 3> threads{};
  unsigned shared_bytes = 0;
  std::vector<Argument> arguments;
};

/// Work that a device does in the order in which it was given. One thread uses it at a time.
class Stream {
 public:
  virtual ~Stream() = default;
  /// It has read the host's pageable memory when it returns, and may not have written any.
  virtual void copy(const RowCopy& rows) = 0;
  virtual void finish() = 0;
};

/// Puts bytes on the device for the work that follows in the stream, and gives their address.
using Upload = std::function<std::byte*(std::span<const std::byte>)>;

/// Kernels that are built for a device.
class Module {
 public:
  virtual ~Module() = default;
  /// Starts runs that differ only in their blocks and arguments, in as few launches as it can, and returns how many.
  virtual int launch(Stream& stream, std::span<const Launch* const> runs, const Upload& upload) = 0;
};

/// An open device. Any thread may use it.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void free(std::byte* memory) noexcept = 0;
  virtual std::unique_ptr<Stream> make_stream() = 0;
  /// Waits for the work of other libraries in the process too.
  virtual void synchronize() = 0;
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
