#pragma once

#include <cstdint>

#include "core/fail.hpp"

// docs/limits.md states these, beside the limits on files.
namespace skerry {

/// The regions, or other entries, of one list.
inline constexpr std::size_t max_entries = 100'000;
/// One value, or all the entries of one list together.
inline constexpr std::size_t max_value_bytes = std::size_t{8} << 30;

[[noreturn]] inline void fail_as_too_long(std::string_view owner, std::size_t length) {
  fail("{}: a list of {} entries is over the limit of {}; keep fewer regions", owner, length, max_entries);
}

}  // namespace skerry
