#pragma once

#include <cstdint>

namespace skerry::io {

/// Enough for the photos of a 200-megapixel phone, and for 12K video.
inline constexpr std::int64_t max_picture_pixels = 210'000'000;
inline constexpr std::int64_t max_video_pixels = 80'000'000;

}
