// What the kernels that resample a model's map into the frame have in common.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/masks.hpp"

namespace skerry {

/// A place along one axis of a map: the two cells that it lies between, and the one that holds it.
struct Between {
  Between(double fraction, int length) {
    if (std::isnan(fraction) || fraction < 0 || fraction > 1) return;
    const double place = std::clamp((fraction * length) - 0.5, 0.0, length - 1.0);
    low = static_cast<int>(place);
    high = std::min(low + 1, length - 1);
    weight = static_cast<float>(place - low);
    nearest = std::min(static_cast<int>(fraction * length), length - 1);
  }

  bool inside() const { return nearest >= 0; }
  float mix(float at_low, float at_high) const { return (at_low * (1 - weight)) + (at_high * weight); }

  int low = 0;
  int high = 0;
  float weight = 0;
  int nearest = -1;
};

/// A letterbox reaches beyond its region, where the model saw padding and not the frame.
template <class Pixel>
void clear_outside(const Region& region, const Image& picture, Pixel nothing) {
  const Transform to_unit = region.map.inverse();
  for (int y = 0; y < picture.height(); ++y) {
    auto* row = picture.row<Pixel>(y);
    for (int x = 0; x < picture.width(); ++x) {
      if (row[x] == nothing) continue;
      const Point place = mapped(to_unit, x + 0.5, y + 0.5);
      if (std::min(place.x, place.y) < 0 || std::max(place.x, place.y) > 1) row[x] = nothing;
    }
  }
}

}
