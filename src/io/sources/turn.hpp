#pragma once

#include <array>
#include <cstdint>

#include "skerry/image.hpp"

namespace skerry::io {

/// One of the eight ways to lay a picture down: first swap the axes, then mirror the result.
struct Turn {
  bool transpose = false;
  bool mirror_x = false;
  bool mirror_y = false;

  /// From EXIF's orientation, 1 to 8. Any other number changes nothing.
  static Turn of_exif(int orientation);
  /// The nearest to the 3x3 display matrix of a video.
  static Turn of_matrix(const std::int32_t* matrix);
  std::array<std::int32_t, 9> matrix() const;

  bool operator==(const Turn&) const = default;
};

/// Whether each chroma sample would still cover the same pixels after turning the planes one by one.
bool can_turn(const PixelFormat& format, Size size, Turn turn);

/// For 8-bit gray and BGR, and planar YUV.
Image turned(const Image& image, Turn turn);

}
