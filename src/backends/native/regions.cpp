// The kernels of ops/regions.cpp, but for the tiles.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "backends/native/boxes.hpp"
#include "backends/native/floats.hpp"
#include "backends/native/similarity.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/pixel_aspect.hpp"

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

std::size_t checked_point(const Region& region, double index) {
  if (index >= static_cast<double>(region.points.size()))
    fail("there is no point {}, since the region has {}; points come from to_points, and from some decoders", index,
         region.points.size());
  return static_cast<std::size_t>(index);
}

Point point_of(const Region& region, double index) { return region.points[checked_point(region, index)]; }

/// The place that is `by.x` along `x_axis`, a unit vector, and `by.y` across it.
Point rotated(Point by, Point x_axis) {
  return {(by.x * x_axis.x) - (by.y * x_axis.y), (by.x * x_axis.y) + (by.y * x_axis.x)};
}

/// The x axis that `level` and `angle` ask for. Nothing without them, or if the points coincide.
std::optional<Point> levelled_axis(const Region& region, const Params& params) {
  if (!params.has("level")) return std::nullopt;
  const std::span<const double> level = params.numbers("level");
  const auto others = static_cast<float>(level.size() - 1);
  const Point start = point_of(region, level[0]);
  Point end;
  for (const double index : level.subspan(1)) {
    end.x += point_of(region, index).x / others;
    end.y += point_of(region, index).y / others;
  }
  const std::optional<Point> line = direction(start, end);
  if (!line || !params.has("angle")) return line;
  const double angle = params.number("angle") / 180 * std::numbers::pi;
  return rotated({static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))}, *line);
}

void output_with_map(Call& call, const Transform& map) {
  Region region = call.inputs[0].region();
  region.map = map;
  region.mask.reset();
  if (region.valid()) call.outputs[0] = std::move(region);
}

void align(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  Region region = call.inputs[0].region();
  double width = region.width() * params.number("scale");
  double height = region.height() * params.number("scale");
  if (params.flag("square") || params.has("aspect")) {
    const double aspect = params.has("aspect") ? params.number("aspect") : 1;
    width = std::max(width, height * aspect);
    height = width / aspect;
  }
  const Point x_axis = levelled_axis(region, params).value_or(own_direction(region));
  Point centre = region.center();
  if (params.has("shift")) {
    const std::vector<double>& shift = params.numbers("shift");
    const Point by = rotated(
        {static_cast<float>(shift[0] * region.width()), static_cast<float>(shift[1] * region.height())}, x_axis);
    centre = {centre.x + by.x, centre.y + by.y};
  }
  region.map = rectangle(centre, width, height, x_axis);
  region.mask.reset();
  call.outputs[0] = std::move(region);
}

/// The indices of the points that the parameter `points` names, or else of all.
std::vector<std::size_t> chosen_points(const Region& region, const Params& params) {
  std::vector<std::size_t> indices;
  if (params.has("points")) {
    for (const double index : params.numbers("points")) indices.push_back(checked_point(region, index));
  } else {
    checked_point(region, 0);
    for (std::size_t index = 0; index < region.points.size(); ++index) indices.push_back(index);
  }
  return indices;
}

void enclose(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  const Region& region = call.inputs[0].region();
  const std::vector<std::size_t> indices = chosen_points(region, params);
  if (params.has("score") && region.point_scores.size() != region.points.size())
    fail("the region's points have no scores; leave 'score' out, or give to_points `third: score`");
  const Point x_axis = levelled_axis(region, params).value_or(Point{1, 0});
  std::optional<Box> box;
  for (const std::size_t index : indices) {
    const auto [x, y] = rotated(region.points[index], {x_axis.x, -x_axis.y});
    const bool sure = !params.has("score") || region.point_scores[index] >= static_cast<float>(params.number("score"));
    if (sure && std::isfinite(x) && std::isfinite(y)) box = bounds(box.value_or(Box{x, y, x, y}), {x, y, x, y});
  }
  if (!box) return;
  const Point centre = rotated({(box->x1 + box->x2) / 2, (box->y1 + box->y2) / 2}, x_axis);
  output_with_map(call, rectangle(centre, box->width(), box->height(), x_axis));
}

void keep_points(const Operation& operation, Call& call) {
  Region region = call.inputs[0].region();
  const std::vector<std::size_t> indices = chosen_points(region, operation.params);
  const auto keep = [&, count = region.points.size()]<class T>(std::vector<T>& values) {
    std::vector<T> kept;
    if (values.size() == count)
      for (const std::size_t index : indices) kept.push_back(values[index]);
    values = std::move(kept);
  };
  keep(region.points);
  keep(region.point_depths);
  keep(region.point_scores);
  call.outputs[0] = std::move(region);
}

void around(const Operation& operation, Call& call) {
  const Region& region = call.inputs[0].region();
  const Point centre = point_of(region, operation.params.number("point"));
  double side = region.width();
  if (operation.params.has("through")) {
    const Point rim = point_of(region, operation.params.number("through"));
    side = 2 * std::hypot(rim.x - centre.x, rim.y - centre.y);
  }
  side *= operation.params.number("scale");
  if (!std::isfinite(centre.x) || !std::isfinite(centre.y) || !std::isfinite(side)) return;
  call.outputs[0] = Region{.map = rectangle(centre, side, side, own_direction(region)),
                           .score = region.score,
                           .class_id = region.class_id,
                           .label = region.label,
                           .id = region.id,
                           .parent = region.parent,
                           .age = region.age,
                           .predicted = region.predicted,
                           .lifetime = region.lifetime,
                           .followed = region.followed};
}

/// The homography from the unit square to four corners (Heckbert, 1989).
Transform onto_corners(Point a, Point b, Point c, Point d) {
  const auto cross = [](double x1, double y1, double x2, double y2) { return (x1 * y2) - (y1 * x2); };
  const double skew_x = 0.0 + a.x - b.x + c.x - d.x;
  const double skew_y = 0.0 + a.y - b.y + c.y - d.y;
  const double area = cross(b.x - c.x, b.y - c.y, d.x - c.x, d.y - c.y);
  const double g = cross(skew_x, skew_y, d.x - c.x, d.y - c.y) / area;
  const double h = cross(b.x - c.x, b.y - c.y, skew_x, skew_y) / area;
  return {
      {((g + 1) * b.x) - a.x, ((h + 1) * d.x) - a.x, a.x, ((g + 1) * b.y) - a.y, ((h + 1) * d.y) - a.y, a.y, g, h, 1}};
}

void rectify(const Operation& operation, Call& call) {
  const auto corner = [&](int i) { return point_of(call.inputs[0].region(), operation.params.numbers("points")[i]); };
  output_with_map(call, onto_corners(corner(0), corner(1), corner(2), corner(3)));
}

/// The least-squares similarity from the points to the template.
void align_to_template(const Operation& operation, Call& call) {
  const std::vector<Point>& points = call.inputs[0].region().points;
  const std::vector<double> wanted = operation.params.tensor("points").numbers();
  const std::size_t count = wanted.size() / 2;
  if (points.size() != count)
    fail("the template has {} points, and the region {}; points come from to_points, and from some decoders", count,
         points.size());
  std::vector<PointPair> pairs(count);
  for (std::size_t i = 0; i < count; ++i) pairs[i] = {{points[i].x, points[i].y}, {wanted[2 * i], wanted[(2 * i) + 1]}};
  const auto [scale, shift] = Similarity::fit(pairs);
  // A region's map leads from the template to the frame.
  const std::complex<double> back = 1.0 / scale;
  const std::complex<double> origin = -back * shift;
  const auto [width, height] = operation.params.size("size");
  output_with_map(call, {{back.real() * width, -back.imag() * height, origin.real(), back.imag() * width,
                          back.real() * height, origin.imag(), 0, 0, 1}});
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

const bool added = add_kernel("native", {"align", in_screen_coordinates(align)}) &&
                   add_kernel("native", {"around", in_screen_coordinates(around)}) &&
                   add_kernel("native", {"to_regions", to_regions}) && add_kernel("native", {"pick", pick}) &&
                   add_kernel("native", {"rectify", rectify}) &&
                   add_kernel("native", {"enclose", in_screen_coordinates(enclose)}) &&
                   add_kernel("native", {"keep_points", keep_points}) &&
                   add_kernel("native", {"align_to_template", in_screen_coordinates(align_to_template)});

}
}
