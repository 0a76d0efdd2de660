// Reads fields of headers that may be cut off or zeroed. Bytes beyond the end count as 0.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "io/ffmpeg/bits.hpp"

namespace skerry::io {

/// So many zeros in a row do not come about by chance. It is half of the smallest sector, which may straddle two units.
inline constexpr std::size_t long_zero_run = 256;

/// Numbers saturate at a size that no file has, so that a few of them can be added.
inline constexpr std::int64_t largest_field = std::int64_t{1} << 56;

inline std::int64_t big_endian(std::string_view bytes, std::size_t at, std::size_t count) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < count; ++i) value = (value << 8) | byte_at(bytes, at + i);
  return static_cast<std::int64_t>(std::min<std::uint64_t>(value, largest_field));
}

inline std::int64_t little_endian(std::string_view bytes, std::size_t at, std::size_t count) {
  std::uint64_t value = 0;
  for (std::size_t i = count; i-- > 0;) value = (value << 8) | byte_at(bytes, at + i);
  return static_cast<std::int64_t>(std::min<std::uint64_t>(value, largest_field));
}

inline std::string_view slice(std::string_view bytes, std::size_t at, std::size_t count = std::string_view::npos) {
  return bytes.substr(std::min(at, bytes.size()), count);
}

/// Whether they start with `magic`, or with as much of it as a cut has left.
inline bool may_start_with(std::string_view bytes, std::string_view magic) {
  return magic.starts_with(bytes.substr(0, magic.size()));
}

/// Whether it could be the name of a box or a chunk.
inline bool is_printable(std::string_view name) {
  return std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
}

inline std::size_t leading_zeros(std::string_view bytes) {
  return std::min(bytes.find_first_not_of('\0'), bytes.size());
}

/// Where the first long run of zeros ends, or `npos`.
inline std::size_t end_of_zero_run(std::string_view bytes) {
  // Any such run covers one of these places, so most bytes are never looked at.
  for (std::size_t at = long_zero_run - 1; at < bytes.size(); at += long_zero_run) {
    if (bytes[at] != 0) continue;
    const std::size_t start = bytes.find_last_not_of('\0', at) + 1;
    at += leading_zeros(bytes.substr(at));
    if (at - start >= long_zero_run) return at;
  }
  return std::string_view::npos;
}

inline bool has_zero_run(std::string_view bytes) { return end_of_zero_run(bytes) != std::string_view::npos; }

inline bool ends_in_zeros(std::string_view bytes) { return bytes.ends_with(std::string_view("\0\0\0\0", 4)); }

/// Some writers pad their units with zeros, or leave out an end mark. If only the last unit ends so, a crash did that.
class OddEnding {
 public:
  void note(bool odd) {
    earlier_ |= last_;
    last_ = odd;
  }
  bool is_new() const { return last_ && !earlier_; }

 private:
  bool earlier_ = false;
  bool last_ = false;
};

}
