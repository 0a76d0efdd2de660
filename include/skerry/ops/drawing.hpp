#pragma once

#include <array>
#include <optional>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

/// Red, green and blue, from 0 to 255.
using Rgb = std::array<int, 3>;

/// What is left out follows from the frame's size, and from each region's id or class.
struct DrawOptions {
  /// What `classify` says of the first of `regions`, or of the whole frame.
  std::optional<Value> text;
  bool boxes = true;
  bool labels = true;
  /// Pairs of points to join with lines, as in a skeleton.
  std::vector<std::array<int, 2>> links;
  std::optional<Rgb> color;
  std::optional<int> thickness;
};

/// An 8-bit colour copy of the picture with the regions' boxes, labels, points and masks.
/// A gray image among `regions` is a mask of the whole frame.
Value draw(Value image, const std::vector<Value>& regions, const DrawOptions& options = {});
inline Value draw(Value image, Value regions, const DrawOptions& options = {}) {
  return draw(image, std::vector{regions}, options);
}
inline Value draw(Value image, std::initializer_list<Value> regions, const DrawOptions& options = {}) {
  return draw(image, std::vector(regions), options);
}

struct LineOptions {
  bool closed = false;
  std::optional<Rgb> color;
  std::optional<int> thickness;
};

/// `lines` is rows of x1, y1, x2, y2; or rows of x, y, which are one path; or regions, whose points are a path each.
Value draw_lines(Value image, Value lines, const LineOptions& options = {});

/// These two leave `detail` cells along each region's longer side, whatever its size.
Value blur_regions(Value image, Value regions, int detail = 6);
Value pixelate_regions(Value image, Value regions, int detail = 6);

}
