#include "core/buffer_pool.hpp"

#include <new>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/pool.hpp"

namespace skerry {
namespace {

constexpr std::align_val_t alignment{64};
constexpr std::size_t page = 4096;

std::byte* from_system(std::size_t bytes) { return static_cast<std::byte*>(::operator new(bytes, alignment)); }
void to_system(std::byte* memory) { ::operator delete(memory, alignment); }

/// Never destroyed, since a user's static objects may hold buffers until the very end.
Pool& pool() {
  static Pool* const instance = new Pool(from_system, to_system);
  return *instance;
}

std::byte* unpooled(std::size_t bytes) {
  try {
    return from_system(bytes);
  } catch (const std::bad_alloc&) {
    pool().shrink();
    return from_system(bytes);
  }
}

}

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  if (bytes < page) return {unpooled(bytes), to_system};
  if (bytes > max_value_bytes)
    fail("a value of {} MiB is over the limit of {} GiB; make it smaller", bytes >> 20, max_value_bytes >> 30);
#ifdef __SANITIZE_ADDRESS__
  // ASan cannot tell by itself where a pooled buffer ends, or that it was given back.
  const std::shared_ptr<std::byte> buffer = pool().take(bytes);
  ASAN_POISON_MEMORY_REGION(buffer.get(), size_class(bytes));
  ASAN_UNPOISON_MEMORY_REGION(buffer.get(), bytes);
  return {buffer.get(), [buffer, bytes](std::byte* memory) { ASAN_POISON_MEMORY_REGION(memory, bytes); }};
#else
  return pool().take(bytes);
#endif
}

std::int64_t buffers_allocated() { return pool().misses(); }

}
