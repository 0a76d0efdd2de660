// Non-maximum suppression (NMS), for upright and for rotated boxes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "skerry/region.hpp"

namespace skerry {

/// A finite box with an area.
struct NmsBox {
  Box box;
  /// Only boxes of one group suppress each other.
  int group = 0;
  /// For `suppress_rotated`: radians about the box's centre, clockwise.
  float angle = 0;
};

/// Greedy non-maximum suppression of boxes that come best first. Gives up to `limit` clusters, each the index of a
/// surviving box and then, if `with_suppressed`, of those that it suppressed. Without `iou`, every box survives.
std::vector<std::vector<std::size_t>> suppress(std::vector<NmsBox> boxes, std::optional<float> iou, std::size_t limit,
                                               bool with_suppressed);

/// The same for rotated boxes, as their models are evaluated: the overlap is ProbIoU (Llerena et al., 2021), and a box
/// suppresses worse ones even if it is suppressed itself.
std::vector<std::vector<std::size_t>> suppress_rotated(std::span<const NmsBox> boxes, float iou, std::size_t limit);

/// The corners of a convex quadrilateral, in either order round it.
using Quad = std::array<Point, 4>;
/// As `suppress`, but the overlap is that of the quadrilaterals, whose bounds the boxes are.
std::vector<std::vector<std::size_t>> suppress_quads(std::vector<NmsBox> boxes, std::span<const Quad> quads, float iou,
                                                     std::size_t limit);

}
