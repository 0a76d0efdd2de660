#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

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
  /// Rotates the region so that its x axis runs from the first of these points to the second.
  std::optional<std::array<int, 2>> level;
  /// With these, the axis runs to the mean of them and the second point of `level`.
  std::vector<int> more_level;
  /// Where that line is to point instead, in degrees anticlockwise from the x axis.
  std::optional<double> angle;
  /// Moves the centre along the rotated axes, by these fractions of the width and height that the region had.
  std::optional<std::array<double, 2>> shift;
  /// Extends one side, so that the width is this many times the height.
  std::optional<double> aspect;
};

/// Rotates regions, shifts them, and scales them about their centres.
Value align(Value regions, const AlignOptions& options);

struct AroundOptions {
  int point = 0;
  /// The square's side, as a fraction of the region's width.
  double scale = 1;
  /// A second point. The diameter of the circle through it stands in for the region's width.
  std::optional<int> through;
};

/// A square centred on one keypoint of each region, with that region's rotation.
Value around(Value regions, const AroundOptions& options);

/// Perspective rectification: makes these four points, clockwise from the top left, each region's corners.
Value rectify(Value regions, std::array<int, 4> points = {0, 1, 2, 3});

/// Aligns regions to the template `points`, in an image of `size`, by a least-squares similarity transform.
Value align_to_template(Value regions, const std::vector<Point>& points, Size size);

struct FilterRegionsOptions {
  /// Keeps only the classes of these numbers or `labels`. With neither, it keeps all.
  std::vector<int> classes;
  std::vector<std::string> labels;
  std::optional<double> score;
  std::optional<Size> min_size;
  std::optional<Size> max_size;
  std::optional<double> min_age;
};

Value filter_regions(Value regions, const FilterRegionsOptions& options);

/// The regions whose `anchor`, "bottom" or "center", lies in a box or in a polygon of rows of x, y.
Value in_zone(Value regions, Value zone, const std::string& anchor = "bottom");

struct CrossingOptions {
  std::string anchor = "bottom";
  /// How far past a line the anchor must be, as a fraction of the region's height.
  double margin = 0.05;
};

/// A record of `region`, `line`, `direction` and `count` for each track that has just crossed a row of x1, y1, x2, y2.
Value crossings(Value tracks, Value lines, const CrossingOptions& options = {});

/// The regions whose id this step has not seen before.
Value first_seen(Value tracks);

struct TileOptions {
  Size size;
  /// The minimum overlap of neighbouring tiles, as a fraction of a tile's side.
  double overlap = 0.2;
  /// Adds the whole picture, for objects that are larger than a tile.
  bool whole = false;
};

/// Overlapping regions that cover the image.
Value tiles(Value image, const TileOptions& options);

/// Merges what `detect` found in `tiles`, so that each object appears once.
Value merge_tiles(Value regions, Value tiles, double overlap = 0.5);

// The functions from here on are templates only so that a program's own function of the same name wins.

/// The entries of a list at a boolean mask or at indices, which are a tensor or a list of numbers.
template <class = void>
Value take(Value list, Value at) {
  return step("skerry:take", {list, {"at", at}});
}

/// Non-maximum suppression of one or several lists of regions, for each class unless it is `agnostic`.
/// With `upright`, rotated regions are compared as if they were not rotated.
template <class = void>
Value nms(const std::vector<Value>& regions, double iou = 0.5, bool agnostic = false, std::optional<int> limit = {},
          bool upright = false) {
  return step("skerry:nms", {regions.begin(), regions.end()},
              {{"iou", iou}, {"agnostic", agnostic}, {"limit", limit}, {"upright", upright}});
}

/// The smallest rectangle round each region's points. The options are `points`, `score`, `level` and `angle`.
template <class = void>
Value enclose(Value regions, const Params& options = {}) {
  return step("skerry:enclose", {regions}, options);
}

/// The regions with only these of their points.
template <class = void>
Value keep_points(Value regions, const std::vector<int>& points) {
  return step("skerry:keep_points", {regions}, {{"points", std::vector<double>(points.begin(), points.end())}});
}

/// Sets each region's "score", "class", "label", "points" or "point_scores", as in `{{"score", value}}`. `labels` name
/// the numbers of a class. To read a field, write `regions["score"]`.
template <class = void>
Value set_fields(Value regions, std::vector<Argument> fields, const std::vector<std::string>& labels = {}) {
  fields.emplace_back(regions);
  return step("skerry:set_fields", std::move(fields), {{"labels", labels.empty() ? ParamValue() : labels}});
}

/// The `top` names whose rows of the gallery have a cosine similarity to the vector of at least `score`, as classes.
template <class = void>
Value match_gallery(Value vector, Value gallery, const std::vector<std::string>& names = {}, double score = 0.5,
                    int top = 1) {
  return step("skerry:match_gallery", {vector, {"gallery", gallery}},
              {{"names", names.empty() ? ParamValue() : names}, {"score", score}, {"top", top}});
}

}
