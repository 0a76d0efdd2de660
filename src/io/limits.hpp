#pragma once

#include <cstdint>

#include "core/fail.hpp"

namespace skerry::io {

/// Enough for the photos of a 200-megapixel phone, and for 12K video.
inline constexpr std::int64_t max_picture_pixels = 210'000'000;
inline constexpr std::int64_t max_video_pixels = 80'000'000;

inline void check_pixels(std::int64_t width, std::int64_t height, std::int64_t most) {
  if (width * height > most)
    fail("it is {}x{}, over the limit of {} million pixels; scale it down first", width, height, most / 1'000'000);
}

}
