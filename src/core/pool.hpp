#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace skerry {

/// The bytes that a pool takes for a buffer. There are eight classes for each doubling, so that pictures of many sizes
/// share buffers and waste at most an eighth.
std::size_t size_class(std::size_t bytes);

/// Keeps freed buffers for the next taker, the most recently freed first. It must outlive them.
class Pool {
 public:
  using Allocate = std::function<std::byte*(std::size_t bytes)>;
  using Free = std::function<void(std::byte*)>;
  Pool(Allocate allocate, Free free) : allocate_(std::move(allocate)), free_(std::move(free)) {}

  /// Eight bytes or more. The buffer comes back with its last owner. If `Allocate` throws, the pool frees its idle
  /// buffers and tries once more.
  std::shared_ptr<std::byte> take(std::size_t bytes);
  /// Frees the buffers that nobody holds.
  void shrink();
  /// How often it has had to allocate.
  std::int64_t misses();

 private:
  struct Idle {
    std::byte* memory;
    std::size_t bytes;
  };

  std::byte* find_or_allocate(std::size_t bytes);
  std::byte* allocate_new(std::size_t bytes);
  void give_back(std::byte* memory, std::size_t bytes) noexcept;
  void trim_to(std::size_t bytes);

  Allocate allocate_;
  Free free_;
  std::mutex mutex_;
  /// Oldest first. It has room for all `buffers_`, so giving one back allocates nothing.
  std::vector<Idle> idle_;
  std::size_t buffers_ = 0;
  std::size_t held_ = 0;
  std::size_t in_use_ = 0;
  std::size_t peak_ = 0;
  std::int64_t misses_ = 0;
};

}  // namespace skerry
