#include "core/buffer_pool.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>
#include <new>

#include "core/fail.hpp"
#include "core/limits.hpp"

namespace skerry {
namespace {

constexpr std::align_val_t alignment{64};
constexpr std::size_t page = 4096;

std::byte* from_system(std::size_t bytes) { return static_cast<std::byte*>(::operator new(bytes, alignment)); }
void to_system(std::byte* memory) { ::operator delete(memory, alignment); }

/// Eight classes for each doubling, so that pictures of many sizes share buffers and waste at most an eighth.
std::size_t size_class(std::size_t bytes) {
  const std::size_t grain = std::bit_floor(bytes) / 8;
  return (bytes + grain - 1) / grain * grain;
}

class Pool {
 public:
  std::byte* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    std::byte* memory = nullptr;
    const auto found =
        std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& idle) { return idle.bytes == bytes; });
    if (found != idle_.rend()) {
      memory = found->memory;
      idle_.erase(std::next(found).base());
    } else {
      trim();
      memory = from_system(bytes);
      held_ += bytes;
      ++misses_;
    }
    in_use_ += bytes;
    peak_ = std::max(peak_, in_use_);
    return memory;
  }

  void give_back(std::byte* memory, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    in_use_ -= bytes;
    idle_.push_back({memory, bytes});
  }

  std::int64_t misses() {
    const std::scoped_lock lock(mutex_);
    return misses_;
  }

 private:
  struct Idle {
    std::byte* memory;
    std::size_t bytes;
  };

  /// Buffers of sizes that have stopped coming go, oldest first, once the pool holds twice what was ever in use.
  void trim() {
    while (!idle_.empty() && held_ > 2 * peak_) {
      to_system(idle_.front().memory);
      held_ -= idle_.front().bytes;
      idle_.pop_front();
    }
  }

  std::mutex mutex_;
  std::deque<Idle> idle_;
  std::size_t held_ = 0;
  std::size_t in_use_ = 0;
  std::size_t peak_ = 0;
  std::int64_t misses_ = 0;
};

/// Never destroyed, since a user's static objects may hold buffers until the very end.
Pool& pool() {
  static Pool* const instance = new Pool;
  return *instance;
}

}

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  if (bytes < page) return {from_system(bytes), to_system};
  if (bytes > max_value_bytes)
    fail("a value of {} MiB is over the limit of {} GiB; make it smaller", bytes >> 20, max_value_bytes >> 30);
  const std::size_t rounded = size_class(bytes);
  return {pool().take(rounded), [rounded](std::byte* memory) { pool().give_back(memory, rounded); }};
}

std::int64_t buffers_allocated() { return pool().misses(); }

}
