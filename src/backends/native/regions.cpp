#include <algorithm>
#include <cmath>

#include "backends/native/floats.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

/// The width runs along `direction`, a unit vector.
Transform rectangle(Point centre, double width, double height, Point direction) {
  const double xx = width * direction.x;
  const double xy = -height * direction.y;
  const double yx = width * direction.y;
  const double yy = height * direction.x;
  return {{xx, xy, centre.x - ((xx + xy) / 2), yx, yy, centre.y - ((yx + yy) / 2), 0, 0, 1}};
}

std::optional<Point> direction(Point from, Point to) {
  const float length = std::hypot(to.x - from.x, to.y - from.y);
  if (!std::isnormal(length)) return std::nullopt;
  return Point{(to.x - from.x) / length, (to.y - from.y) / length};
}

Point own_direction(const Region& region) {
  const std::array<Point, 4> corners = region.corners();
  return direction(corners[0], corners[1]).value_or(Point{1, 0});
}

Point point_of(const Region& region, double index) {
  if (index >= static_cast<double>(region.points.size()))
    fail("there is no point {}, since the region has {}; points come from to_points, and from some decoders", index,
         region.points.size());
  return region.points[static_cast<std::size_t>(index)];
}

void align(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  Region region = call.inputs[0].region();
  double width = region.width() * params.number("scale");
  double height = region.height() * params.number("scale");
  if (params.flag("square")) width = height = std::max(width, height);
  Point x_axis = own_direction(region);
  if (params.has("level")) {
    const std::vector<double>& level = params.numbers("level");
    x_axis = direction(point_of(region, level[0]), point_of(region, level[1])).value_or(x_axis);
  }
  region.map = rectangle(region.centre(), width, height, x_axis);
  region.mask.reset();
  call.outputs[0] = std::move(region);
}

void around(const Operation& operation, Call& call) {
  const Region& region = call.inputs[0].region();
  const double side = region.width() * operation.params.number("scale");
  const Point centre = point_of(region, operation.params.number("point"));
  if (!std::isfinite(centre.x) || !std::isfinite(centre.y)) return;
  call.outputs[0] = Region{.map = rectangle(centre, side, side, own_direction(region)),
                           .score = region.score,
                           .class_id = region.class_id,
                           .label = region.label,
                           .id = region.id,
                           .parent = region.parent,
                           .age = region.age};
}

Region region_of_row(std::span<const float> row) {
  // A box that ends before it starts has no area, where its map as it stands would mirror the picture.
  Region region = Region::of({row[0], row[1], std::max(row[2], row[0]), std::max(row[3], row[1])});
  if (row.size() > 4) region.score = row[4];
  if (row.size() > 5) region.class_id = as_class(row[5]);
  return region;
}

void to_regions(const Operation& /*operation*/, Call& call) {
  const Tensor boxes = as_floats(call.inputs[0].tensor());
  const std::span<const float> numbers = boxes.values<float>();
  const auto columns = static_cast<std::size_t>(boxes.shape()[boxes.shape().size() - 1]);
  if (columns < 4 || columns > 6) fail("a box has 4 to 6 numbers, but the tensor is {}", to_string(boxes.shape()));
  List regions;
  for (std::size_t first = 0; first < numbers.size(); first += columns)
    regions.emplace_back(region_of_row(numbers.subspan(first, columns)));
  call.outputs[0] = boxes.shape().size() == 1 ? regions[0] : Data(std::move(regions));
}

void pick(const Operation& operation, Call& call) {
  const Data& list = call.inputs[0];
  const int index = operation.params.integer("index");
  call.outputs[0] = !list.empty() && index < std::ssize(list.list()) ? list.list()[index] : Data();
}

const bool added = add_kernel("native", {"align", align}) && add_kernel("native", {"around", around}) &&
                   add_kernel("native", {"to_regions", to_regions}) && add_kernel("native", {"pick", pick});

}
}
