#pragma once

#include <array>
#include <cstdint>

#include "skerry/image.hpp"

namespace skerry::io {

/// One of the eight ways to lay a picture down: first swap the axes, then mirror the result.
struct Orientation {
  bool transpose = false;
  bool mirror_x = false;
  bool mirror_y = false;

  /// From EXIF's orientation, 1 to 8. Any other number changes nothing.
  static Orientation of_exif(int orientation);
  /// The nearest to the 3x3 display matrix of a video.
  static Orientation of_matrix(const std::int32_t* matrix);
  std::array<std::int32_t, 9> matrix() const;

  bool operator==(const Orientation&) const = default;
};

/// Whether each chroma sample would still cover the same pixels after reorienting the planes one by one.
bool can_reorient(const PixelFormat& format, Size size, Orientation orientation);

/// For elements of up to 4 bytes.
Image reoriented(const Image& image, Orientation orientation);

}
