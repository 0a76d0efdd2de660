// Geometry of axis-aligned boxes.
#pragma once

#include <algorithm>
#include <cmath>

#include "skerry/region.hpp"

namespace skerry {

inline Box box_of(const Image& frame) {
  return {0, 0, static_cast<float>(frame.width()), static_cast<float>(frame.height())};
}

/// Its width or height is negative if they do not intersect.
inline Box intersection(const Box& a, const Box& b) {
  return {std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)};
}

inline Box bounds(const Box& a, const Box& b) {
  return {std::min(a.x1, b.x1), std::min(a.y1, b.y1), std::max(a.x2, b.x2), std::max(a.y2, b.y2)};
}

inline Box lerp(const Box& a, const Box& b, float share) {
  return {std::lerp(a.x1, b.x1, share), std::lerp(a.y1, b.y1, share), std::lerp(a.x2, b.x2, share),
          std::lerp(a.y2, b.y2, share)};
}

inline float area(const Box& box) { return std::max(box.width(), 0.0F) * std::max(box.height(), 0.0F); }

/// A region that nobody saw: one that was seen, points and all, moved as the box `from` is onto `to`.
inline Region moved(Region region, const Box& from, const Box& to) {
  const Transform move = Transform::onto(to) * Transform::onto(from).inverse();
  region.map = move * region.map;
  for (Point& point : region.points) point = move(point);
  region.predicted = true;
  region.followed = false;
  region.parent.reset();
  region.first_box.reset();
  return region;
}

/// Swaps x and y of all boxes if they are mostly stacked above one another, as lines of text are. Their IoUs stay the
/// same, and a sweep line from left to right then meets fewer pairs.
template <class Entries>
void transpose_if_stacked(Entries& entries) {
  if (entries.empty()) return;
  Box all = entries[0].box;
  double widths = 0;
  double heights = 0;
  for (const auto& entry : entries) {
    all = bounds(all, entry.box);
    widths += entry.box.width();
    heights += entry.box.height();
  }
  if (widths * all.height() > heights * all.width())
    for (auto& entry : entries) entry.box = {entry.box.y1, entry.box.x1, entry.box.y2, entry.box.x2};
}

/// Intersection over union.
inline float iou_of(const Box& a, const Box& b) {
  const float shared = area(intersection(a, b));
  return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

}
