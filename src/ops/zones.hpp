// Lines and zones in a picture, and the anchor: the one point of a region that is tested against them.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "skerry/data.hpp"
#include "skerry/op.hpp"

namespace skerry {

/// The parameter `anchor`, and the point that it chooses.
Param anchor_param();
Point anchor_of(const Region& region, const Params& params);

/// Whether it is one tensor that this shape admits.
bool is_shaped(const Type& type, const Shape& shape);
/// These refuse an input of another shape.
void expect_zone(const Operation& operation, std::size_t index);
void expect_lines(const Operation& operation, std::size_t index);
Port zone_port();
Port lines_port();

/// A tensor's numbers, as pairs of x and y.
std::vector<Point> points_of(const Tensor& numbers);

struct Line {
  Point from;
  Point to;

  double length() const { return std::hypot(to.x - from.x, to.y - from.y); }
  /// The cross product: twice the triangle's area, and positive if `place` is on the right, looking along the line.
  double side(Point place) const {
    return (double{to.x - from.x} * (place.y - from.y)) - (double{to.y - from.y} * (place.x - from.x));
  }
  /// With the sign of `side`, and as if the line had no ends. It is NaN for a line without length.
  double distance(Point place) const { return side(place) / length(); }
};

std::vector<Line> lines_of(const Tensor& numbers);

class Zone {
 public:
  /// From a box, or from a polygon's rows of x, y.
  explicit Zone(const Tensor& numbers);

  std::span<const Point> outline() const { return outline_; }
  /// The outline counts as inside, since a box that the frame cuts off stands exactly on the frame's edge.
  bool contains(Point place) const;
  double distance_to_outline(Point place) const;

 private:
  Line edge(std::size_t index) const { return {outline_[index], outline_[(index + 1) % outline_.size()]}; }

  std::vector<Point> outline_;
};

}
