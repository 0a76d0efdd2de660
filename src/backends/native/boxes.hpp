#pragma once

#include <algorithm>

#include "skerry/region.hpp"

namespace skerry {

inline Box box_of(const Image& frame) {
  return {0, 0, static_cast<float>(frame.width()), static_cast<float>(frame.height())};
}

/// It ends before it starts if they are apart.
inline Box common(const Box& a, const Box& b) {
  return {std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)};
}

inline Box bounds(const Box& a, const Box& b) {
  return {std::min(a.x1, b.x1), std::min(a.y1, b.y1), std::max(a.x2, b.x2), std::max(a.y2, b.y2)};
}

inline float area(const Box& box) { return std::max(box.width(), 0.0F) * std::max(box.height(), 0.0F); }

/// Intersection over union.
inline float overlap(const Box& a, const Box& b) {
  const float shared = area(common(a, b));
  return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

}
