#include "core/pool.hpp"

#include <algorithm>
#include <bit>

namespace skerry {

std::size_t size_class(std::size_t bytes) {
  const std::size_t grain = std::bit_floor(bytes) / 8;
  return (bytes + grain - 1) / grain * grain;
}

std::shared_ptr<std::byte> Pool::take(std::size_t bytes) {
  const std::size_t rounded = size_class(bytes);
  return {find_or_allocate(rounded), [this, rounded](std::byte* memory) { give_back(memory, rounded); }};
}

std::int64_t Pool::misses() {
  const std::scoped_lock lock(mutex_);
  return misses_;
}

std::byte* Pool::find_or_allocate(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  std::byte* memory = nullptr;
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& idle) { return idle.bytes == bytes; });
  if (found != idle_.rend()) {
    memory = found->memory;
    idle_.erase(std::next(found).base());
  } else {
    trim();
    memory = allocate_(bytes);
    held_ += bytes;
    ++misses_;
  }
  in_use_ += bytes;
  peak_ = std::max(peak_, in_use_);
  return memory;
}

void Pool::give_back(std::byte* memory, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  in_use_ -= bytes;
  idle_.push_back({memory, bytes});
}

/// Buffers of sizes that have stopped coming go, oldest first, once the pool holds twice what was ever in use.
void Pool::trim() {
  while (!idle_.empty() && held_ > 2 * peak_) {
    free_(idle_.front().memory);
    held_ -= idle_.front().bytes;
    idle_.pop_front();
  }
}

}  // namespace skerry
