#pragma once

#include <atomic>
#include <cstdint>

#include "core/pool.hpp"
#include "core/target.hpp"
#include "gpu/driver.hpp"
#include "skerry/tensor.hpp"

namespace skerry::gpu {

/// A device with a pool of its memory. There is one for each target, and it lives as long as the process.
class Device {
 public:
  /// Throws a `UsageError` with the reason if the machine lacks it.
  static Device& open(const Target& target);
  explicit Device(std::unique_ptr<Driver> driver);

  /// The pointer is the driver's handle. The memory has room for one element of any type, at least.
  Owner allocate(std::size_t bytes);
  Owner upload(const HostRows& from);
  void download(const Owner& from, const HostRows& to);
  std::unique_ptr<Module> load(const std::string& code) { return driver_->load(code); }

  /// Since the process started.
  struct Traffic {
    std::int64_t bytes_up = 0;
    std::int64_t bytes_down = 0;
    std::int64_t allocations = 0;
  };
  Traffic traffic() { return {bytes_up_, bytes_down_, pool_.misses()}; }

 private:
  std::unique_ptr<Driver> driver_;
  Pool pool_;
  std::atomic<std::int64_t> bytes_up_ = 0;
  std::atomic<std::int64_t> bytes_down_ = 0;
};

}  // namespace skerry::gpu
