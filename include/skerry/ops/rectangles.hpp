// Rotated rectangles from contours, and the order of regions: the steps between a text detector and its recogniser.
#pragma once

#include <optional>
#include <string>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

// These are templates only so that a program's own function of the same name wins.

/// The rotated rectangle of least area round each region's mask or points.
template <class = void>
Value min_area_rect(Value regions) {
  return step("skerry:min_area_rect", {regions});
}

/// The regions, each with the mean of a gray image inside it as its score.
template <class = void>
Value score_by_mean(Value regions, Value image) {
  return step("skerry:score_by_mean", {regions, {"image", image}});
}

struct GrowOptions {
  /// Each side moves outwards by pixels + ratio * area / perimeter.
  double pixels = 0;
  double ratio = 0;
};

template <class = void>
Value grow_regions(Value regions, const GrowOptions& options) {
  return step("skerry:grow_regions", {regions}, {{"pixels", options.pixels}, {"ratio", options.ratio}});
}

struct TurnOptions {
  /// Turns only the regions whose number here is not 0, or whose height is at least that many times their width.
  std::optional<Value> condition;
  std::optional<double> taller_than;
};

/// The same areas, with their own axes turned clockwise by a multiple of 90 degrees.
template <class = void>
Value turn_regions(Value regions, int degrees, const TurnOptions& options = {}) {
  std::vector<Argument> arguments{regions};
  if (options.condition) arguments.emplace_back("if", *options.condition);
  return step("skerry:turn_regions", std::move(arguments),
              {{"degrees", degrees}, {"taller_than", options.taller_than}});
}

/// `by` is "score", "area", "width", "height", "x", "y", "class", "id", "reading" or "top_left".
template <class = void>
Value sort_regions(Value regions, const std::string& by = "score", bool reverse = false) {
  return step("skerry:sort_regions", {regions}, {{"by", by}, {"reverse", reverse}});
}

}
