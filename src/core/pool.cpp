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

void Pool::shrink() {
  const std::scoped_lock lock(mutex_);
  trim_to(0);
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
    memory = allocate_new(bytes);
    ++buffers_;
    held_ += bytes;
    ++misses_;
  }
  in_use_ += bytes;
  peak_ = std::max(peak_, in_use_);
  return memory;
}

std::byte* Pool::allocate_new(std::size_t bytes) {
  // Buffers of sizes that have stopped coming go once the pool holds twice what was ever in use.
  trim_to(2 * peak_);
  const auto attempt = [&] {
    idle_.reserve(std::bit_ceil(buffers_ + 1));
    return allocate_(bytes);
  };
  try {
    return attempt();
  } catch (...) {
    if (idle_.empty()) throw;
  }
  trim_to(0);
  return attempt();
}

void Pool::give_back(std::byte* memory, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  in_use_ -= bytes;
  idle_.push_back({memory, bytes});
}

/// Frees idle buffers, oldest first, until the pool holds at most `bytes` or none is idle.
void Pool::trim_to(std::size_t bytes) {
  auto next = idle_.begin();
  for (; next != idle_.end() && held_ > bytes; ++next) {
    free_(next->memory);
    held_ -= next->bytes;
    --buffers_;
  }
  idle_.erase(idle_.begin(), next);
}

}  // namespace skerry
