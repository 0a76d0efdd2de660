#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace skerry {

/// Uninitialised memory, aligned to 64 bytes, that goes back to a process-wide pool with its last owner. The most
/// recently freed buffer is taken first, so values with disjoint lifetimes share memory that is still in the cache.
std::shared_ptr<std::byte> allocate(std::size_t bytes);

/// How often the pool has had to ask the system for a buffer of a page or more.
std::int64_t buffers_allocated();

}  // namespace skerry
