#pragma once

#include <algorithm>
#include <cstdint>

#include "core/fail.hpp"

namespace skerry::io {

/// Enough for the photos of a 200-megapixel phone, and for 12K video.
inline constexpr std::int64_t max_video_pixels = 80'000'000;
inline thread_local std::int64_t max_picture_pixels = 210'000'000;

/// Lowers the limit for the pictures that this thread decodes while it lives.
class PixelLimit {
 public:
  explicit PixelLimit(std::int64_t most) { max_picture_pixels = std::min(usual_, most); }
  PixelLimit(const PixelLimit&) = delete;
  PixelLimit& operator=(const PixelLimit&) = delete;
  ~PixelLimit() { max_picture_pixels = usual_; }

 private:
  std::int64_t usual_ = max_picture_pixels;
};

struct TooManyPixels : Error {
  using Error::Error;
};

inline double in_millions(std::int64_t pixels) { return static_cast<double>(pixels) / 1e6; }

inline void check_pixels(std::int64_t width, std::int64_t height, std::int64_t most) {
  if (width * height > most)
    throw TooManyPixels(fmt::format("it is {}x{}, over the limit of {} million pixels; scale it down first", width,
                                    height, in_millions(most)));
}

}
