// A device's memory and streams.
//
// Work is given through a `Queue`, which has a stream to itself and ends with that work. So whatever a step has left in
// a slot is complete, and any stream, engine or user may read it. Frames overlap because each is on its own thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "core/pool.hpp"
#include "core/target.hpp"
#include "gpu/driver.hpp"

namespace skerry::gpu {

/// There is one for each target, and it lives as long as the process.
class Device final : public DeviceMemory {
 public:
  /// Throws a `UsageError` with the reason if the machine lacks it.
  static Device& open(const Target& target);
  explicit Device(std::unique_ptr<Driver> driver);

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override;
  void copy(const RowCopy& rows) override;
  void synchronize() override { driver_->synchronize(); }
  Driver& driver() { return *driver_; }

  /// Since the process started. The bytes are those of images and tensors, without the kernels' tables and reductions.
  struct Traffic {
    std::int64_t bytes_up = 0;
    std::int64_t bytes_down = 0;
    std::int64_t allocations = 0;
    std::int64_t launches = 0;
    std::int64_t streams = 0;
  };
  Traffic traffic() { return {bytes_up_, bytes_down_, pool_.misses(), launches_, streams_}; }

 private:
  friend class Queue;

  std::unique_ptr<Driver> driver_;
  Pool pool_;
  std::mutex mutex_;
  /// It has room for all streams, so giving one back allocates nothing.
  std::vector<std::unique_ptr<Stream>> idle_;
  std::atomic<std::int64_t> bytes_up_ = 0;
  std::atomic<std::int64_t> bytes_down_ = 0;
  std::atomic<std::int64_t> launches_ = 0;
  std::atomic<std::int64_t> streams_ = 0;
};

/// One thread's work on a device.
class Queue {
 public:
  explicit Queue(Device& device);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  /// Waits too, since an error may have left kernels running on memory that is about to be freed.
  ~Queue();

  /// Memory that lasts until `finish`, and the same filled with these bytes.
  std::byte* allocate(std::size_t bytes);
  std::byte* upload(std::span<const std::byte> bytes);
  void copy(const RowCopy& rows);
  /// As `Module::launch`.
  void launch(Module& module, std::span<const Launch* const> runs);
  void finish();

 private:
  Device& device_;
  std::unique_ptr<Stream> stream_;
  std::vector<std::shared_ptr<std::byte>> held_;
  bool busy_ = false;
};

}  // namespace skerry::gpu
