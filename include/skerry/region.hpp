// Boxes, points, regions and classes, in the pixels of a picture.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skerry/image.hpp"

namespace SKERRY_API skerry {

/// A place in a picture. The top left corner is 0, 0, so the first pixel's centre is 0.5, 0.5.
struct Point {
  float x = 0;
  float y = 0;

  bool operator==(const Point&) const = default;
};

struct Box {
  float x1 = 0;
  float y1 = 0;
  float x2 = 0;
  float y2 = 0;

  float width() const { return x2 - x1; }
  float height() const { return y2 - y1; }
  bool operator==(const Box&) const = default;
};

/// A projective map of the plane: a 3x3 matrix, row by row, on the column (x, y, 1).
struct Transform {
  std::array<double, 9> m{1, 0, 0, 0, 1, 0, 0, 0, 1};

  /// Takes the unit square to the box.
  static Transform onto(const Box& box);

  Point operator()(Point point) const;
  /// First `inner`, then this.
  Transform operator*(const Transform& inner) const;
  /// Its numbers are not finite if the map flattens the plane.
  Transform inverse() const;
  /// Whether it only scales and shifts.
  bool axis_aligned() const;

  bool operator==(const Transform&) const = default;
};

/// A part of a picture: where the unit square lands, with what is known of the thing inside.
struct Region {
  Transform map;
  std::optional<float> score;
  std::optional<int> class_id;
  std::string label;
  /// In the picture's pixels. Depths and scores are either empty, or one for each point.
  std::vector<Point> points;
  std::vector<float> point_depths;
  std::vector<float> point_scores;
  /// A gray picture stretched over the region.
  std::optional<Image> mask;
  std::optional<std::int64_t> id;
  /// The index of the region that this one was found in.
  std::optional<int> parent;
  /// Seconds since the track of this `id` began.
  std::optional<float> age;
  /// Beside a mask: the size of the picture that it was found in, which its run lengths in results cover.
  Size frame_size;
  /// No detector saw it on this frame: its place is worked out from other frames.
  bool predicted = false;
  /// For how many seconds its tracker keeps the `id` of a lost track. One that is gone for longer has ended.
  std::optional<float> lifetime;
  /// Only on the frame on which its track is confirmed: where that was first seen, `age` seconds before.
  std::optional<Box> first_box;
  /// It is `predicted`, but was found by its look in this frame's pixels, as `every: auto` does.
  bool followed = false;
  /// The `Image::pixel_aspect` of the picture that it lies in.
  double pixel_aspect = 1;

  static Region of(const Box& box);

  /// The bounds of the corners.
  Box box() const;
  /// From the region's own top left, clockwise.
  std::array<Point, 4> corners() const;
  Point center() const;
  /// The lengths of its own top and left sides.
  float width() const;
  float height() const;
  /// Whether it is finite and has an area. Sampling any other region gives an empty entry.
  bool valid() const;
  /// Whether its place comes from this frame: it was detected or `followed`.
  bool seen() const { return !predicted || followed; }

  bool operator==(const Region&) const = default;
};

struct ClassScore {
  int class_id = 0;
  float score = 0;
  std::string label;

  bool operator==(const ClassScore&) const = default;
};

/// What a classifier says of one picture, best first.
using Classes = std::vector<ClassScore>;

}  // namespace skerry
