#include "ops/zones.hpp"

#include <limits>

#include "core/fail.hpp"

namespace skerry {

Param anchor_param() {
  return {
      .name = "anchor",
      .kind = ParamKind::text,
      .doc =
          "The point that stands for a region: the bottom centre of its box, where a person's feet are, or its centre.",
      .fallback = "bottom",
      .choices = {"bottom", "center"}};
}

Point anchor_of(const Region& region, const Params& params) {
  if (params.text("anchor") == "center") return region.center();
  const Box box = region.box();
  return {(box.x1 + box.x2) / 2, box.y2};
}

bool is_shaped(const Type& type, const Shape& shape) {
  if (type.kind() != Kind::tensor || type.is_list() || type.shape().size() != shape.size()) return false;
  return Type::tensor(type.dtype(), shape).admits(type);
}

void expect_zone(const Operation& operation, std::size_t index) {
  const Type& zone = operation.inputs[index];
  const bool polygon = is_shaped(zone, {any_size, 2}) && (zone.shape()[0] == any_size || zone.shape()[0] > 2);
  if (!polygon && !is_shaped(zone, {4}))
    refuse("'{}' takes x1, y1, x2, y2, or three or more rows of x, y", operation.ports[index]);
}

void expect_lines(const Operation& operation, std::size_t index) {
  if (!is_shaped(operation.inputs[index], {4}) && !is_shaped(operation.inputs[index], {any_size, 4}))
    refuse("'lines' takes x1, y1, x2, y2, or rows of them");
}

Port zone_port() {
  return {.name = "zone", .doc = "A box of x1, y1, x2, y2, or a polygon as rows of x, y, in pixels."};
}

Port lines_port() { return {.name = "lines", .doc = "One line of x1, y1, x2, y2 in pixels, or rows of them."}; }

std::vector<Point> points_of(const Tensor& numbers) {
  const std::vector<double> all = numbers.numbers();
  std::vector<Point> points;
  for (std::size_t k = 0; k + 1 < all.size(); k += 2)
    points.push_back({static_cast<float>(all[k]), static_cast<float>(all[k + 1])});
  return points;
}

std::vector<Line> lines_of(const Tensor& numbers) {
  const std::vector<Point> ends = points_of(numbers);
  std::vector<Line> lines;
  for (std::size_t k = 0; k + 1 < ends.size(); k += 2) lines.push_back({ends[k], ends[k + 1]});
  return lines;
}

Zone::Zone(const Tensor& numbers) : outline_(points_of(numbers)) {
  if (numbers.shape().size() != 1) return;
  const Point first = outline_[0];
  const Point second = outline_[1];
  outline_ = {first, {second.x, first.y}, second, {first.x, second.y}};
}

bool Zone::contains(Point place) const {
  bool inside = false;
  for (std::size_t i = 0; i < outline_.size(); ++i) {
    const auto [a, b] = edge(i);
    const double side = edge(i).side(place);
    if (side == 0 && (place.x - a.x) * (place.x - b.x) <= 0 && (place.y - a.y) * (place.y - b.y) <= 0) return true;
    if ((a.y > place.y) != (b.y > place.y) && (side > 0) == (b.y > a.y)) inside = !inside;
  }
  return inside;
}

double Zone::distance_to_outline(Point place) const {
  double nearest = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < outline_.size(); ++i) {
    const auto [a, b] = edge(i);
    const double dx = b.x - a.x;
    const double dy = b.y - a.y;
    const double along = (((place.x - a.x) * dx) + ((place.y - a.y) * dy)) / ((dx * dx) + (dy * dy));
    const double share = std::fmin(std::fmax(along, 0), 1);
    nearest = std::fmin(nearest, std::hypot(a.x + (share * dx) - place.x, a.y + (share * dy) - place.y));
  }
  return nearest;
}

}
