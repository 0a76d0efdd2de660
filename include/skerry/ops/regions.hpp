#pragma once

#include <array>
#include <optional>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

/// A list of regions from rows of x1, y1, x2, y2 and optionally score and class, or one region from one such row.
Value to_regions(Value boxes);

/// One entry of a list. It is skipped where the list is too short.
Value pick(Value list, int index = 0);

struct AlignOptions {
  double scale = 1;
  /// Makes both sides as long as the longer.
  bool square = false;
  /// Turns the region so that its x axis runs from the first of these points to the second.
  std::optional<std::array<int, 2>> level;
};

/// Regions grown and turned about their centres.
Value align(Value regions, const AlignOptions& options);

struct AroundOptions {
  int point = 0;
  /// The square's side, as a share of the region's width.
  double scale = 1;
};

/// A square round one point of each region, turned as the region is.
Value around(Value regions, const AroundOptions& options);

}
