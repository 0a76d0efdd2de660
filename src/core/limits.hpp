#pragma once

#include <cstdint>

#include "core/fail.hpp"

// docs/limits.md states these, beside the limits on files.
namespace skerry {

/// The regions, or other entries, of one list.
inline constexpr std::size_t max_entries = 100'000;
/// One value, or all the entries of one list together.
inline constexpr std::size_t max_value_bytes = std::size_t{8} << 30;

/// The frames that the steps of one pipeline look ahead, added up. All of them are in memory at once.
inline constexpr int max_lookahead = 1000;
/// The lookahead of an op that only needs `Call::last`. A file that is cut short ends with one frame that fails.
inline constexpr int frames_to_find_the_last = 2;
inline constexpr std::size_t max_cycles = 256;

inline void check_length(std::size_t entries) {
  if (entries > max_entries)
    fail("a list of {} entries is over the limit of {}; keep fewer regions", entries, max_entries);
}

}  // namespace skerry
