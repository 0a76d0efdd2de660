#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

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

  /// Eight bytes or more. The buffer comes back with its last owner.
  std::shared_ptr<std::byte> take(std::size_t bytes);
  /// How often it has had to allocate.
  std::int64_t misses();

 private:
  struct Idle {
    std::byte* memory;
    std::size_t bytes;
  };

  std::byte* find_or_allocate(std::size_t bytes);
  void give_back(std::byte* memory, std::size_t bytes);
  void trim();

  Allocate allocate_;
  Free free_;
  std::mutex mutex_;
  std::deque<Idle> idle_;
  std::size_t held_ = 0;
  std::size_t in_use_ = 0;
  std::size_t peak_ = 0;
  std::int64_t misses_ = 0;
};

}  // namespace skerry
