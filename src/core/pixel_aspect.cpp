#include "core/pixel_aspect.hpp"

#include <algorithm>
#include <cmath>

#include "core/entries.hpp"
#include "core/type_rules.hpp"

namespace skerry {
namespace {

bool has_square_pixels(const Type& type) { return type.pixel_aspect() == 1; }

/// The shape of the output's pixels, if its unit square lies in the picture as `to_input` says.
double aspect_through(const Transform& to_input, const Type& picture, Size output) {
  const double screen_width = picture.size().width * picture.pixel_aspect();
  const auto length = [&](std::size_t axis) {
    return std::hypot(to_input.m[axis] * screen_width, to_input.m[3 + axis] * picture.size().height);
  };
  return settled_pixel_aspect(length(0) / output.width / (length(1) / output.height));
}

/// Of a picture or a region, or of the first in a list.
double aspect_of(const Data& data, Kind kind) {
  for (const Data& entry : entries_of(data)) {
    if (entry.empty()) continue;
    if (entry.kind() != kind) break;
    return kind == Kind::image ? entry.image().pixel_aspect() : entry.region().pixel_aspect;
  }
  return 1;
}

/// A region among the inputs knows best, since a picture beside it may be a crop or a model's input.
double aspect_for_regions(std::span<const Data> inputs) {
  for (const Kind kind : {Kind::region, Kind::image})
    for (const Data& input : inputs)
      if (const double aspect = aspect_of(input, kind); aspect != 1) return aspect;
  return 1;
}

Data with_region_aspect(const Data& data, double aspect) {
  if (data.is_list()) {
    List list = data.list();
    for (Data& entry : list) entry = with_region_aspect(entry, aspect);
    return list;
  }
  if (data.kind() != Kind::region || data.region().pixel_aspect != 1) return data;
  Region region = data.region();
  region.pixel_aspect = aspect;
  return region;
}

Region widened(Region region, double factor) {
  region.map = Transform{{factor, 0, 0, 0, 1, 0, 0, 0, 1}} * region.map;
  for (Point& point : region.points) point.x = static_cast<float>(point.x * factor);
  return region;
}

}

double settled_pixel_aspect(double aspect) {
  constexpr double rounding = 0.005;
  constexpr double most = 64;
  return std::abs(aspect - 1) > rounding && aspect >= 1 / most && aspect <= most ? aspect : 1;
}

Type run_time_type(const Data& data) {
  return data.kind() == Kind::image ? data.type().with_pixel_aspect(data.image().pixel_aspect()) : data.type();
}

Type with_inherited_aspect(const Operation& sized) {
  const Type& output = sized.output;
  if (output.kind() != Kind::image || !output.size().known() || !has_square_pixels(output)) return output;
  const auto is_picture = [](const Type& type) { return type.kind() == Kind::image && type.size().known(); };
  const auto first = std::ranges::find_if(sized.inputs, is_picture);
  if (first == sized.inputs.end() || sized.op->geometry == Geometry::cropped) return output;
  if (sized.op->to_input && !has_square_pixels(*first))
    return output.with_pixel_aspect(aspect_through(sized.op->to_input(sized), *first, output.size()));
  for (const Type& input : sized.inputs)
    if (is_picture(input) && input.size() == output.size() && !has_square_pixels(input))
      return output.with_pixel_aspect(input.pixel_aspect());
  if (sized.op->geometry != Geometry::kept || has_square_pixels(*first)) return output;
  return output.with_pixel_aspect(aspect_through({}, *first, output.size()));
}

void pass_on_pixel_aspect(const Operation& operation, Call& call) {
  const double aspect = aspect_for_regions(call.inputs);
  Data& output = call.outputs[0];
  if (aspect == 1 || forwards(*operation.op)) return;
  if (operation.output.kind() == Kind::region) {
    output = with_region_aspect(output, aspect);
  } else if (output.kind() == Kind::image && output.image().pixel_aspect() == 1) {
    Operation sized = operation;
    for (std::size_t index = 0; index < call.inputs.size(); ++index)
      if (call.inputs[index].kind() == Kind::image) sized.inputs[index] = run_time_type(call.inputs[index]);
    sized.output = output.type().with_pixel_aspect(call.types.back().pixel_aspect());
    output = output.image().with_pixel_aspect(with_inherited_aspect(sized).pixel_aspect());
  }
}

std::pair<double, double> sides_on_screen(const Region& region, double pixel_aspect) {
  if (pixel_aspect == 1) return {region.width(), region.height()};
  const Region shown = widened({.map = region.map}, pixel_aspect);
  return {shown.width(), shown.height()};
}

KernelFunction in_screen_coordinates(KernelFunction kernel) {
  return [kernel = std::move(kernel)](const Operation& operation, Call& call) {
    const std::span<const Data> given = call.inputs;
    const Region& stored = given[0].region();
    if (stored.pixel_aspect == 1) return kernel(operation, call);
    std::vector<Data> inputs(given.begin(), given.end());
    inputs[0] = widened(stored, stored.pixel_aspect);
    Call on_screen = call;
    on_screen.inputs = inputs;
    kernel(operation, on_screen);
    if (call.outputs[0].empty()) return;
    const Region& made = call.outputs[0].region();
    Region region = widened(made, 1 / stored.pixel_aspect);
    // There and back would change their last digits.
    if (made.points == inputs[0].region().points) region.points = stored.points;
    call.outputs[0] = std::move(region);
  };
}

}
