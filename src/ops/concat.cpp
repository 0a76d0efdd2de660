#include "ops/concat.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "ops/tensors/rules.hpp"
#include "skerry/ops/color.hpp"
#include "skerry/ops/geometry.hpp"

namespace skerry {
namespace {

Shape axes_of(const Type& type) {
  if (type.kind() == Kind::tensor) return type.shape();
  return {type.size().height, type.size().width, type.format().channels};
}

void expect_alike(const Operation& operation) {
  const Type& first = operation.inputs[0];
  for (const Type& type : operation.inputs) {
    if (type.kind() != first.kind() || (type.kind() != Kind::tensor && type.kind() != Kind::image))
      refuse("the inputs must be all tensors or all images");
    if (type.kind() == Kind::image && type.dtype() != first.dtype())
      refuse("the inputs' element types differ; cast them to one type");
    if (axes_of(type).size() != axes_of(first).size()) refuse("the inputs must have the same number of axes");
  }
}

Type joined_type(const Operation& operation) {
  expect_alike(operation);
  const Type& first = operation.inputs[0];
  const std::size_t axis = concat_axis(operation);
  Shape shape = axes_of(first);
  for (const Type& type : std::span(operation.inputs).subspan(1)) {
    const Shape other = axes_of(type);
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (i != axis)
        shape[i] = common_length(shape[i], other[i], fmt::format("lengths along axis {}", i));
      else
        shape[i] = shape[i] == any_size || other[i] == any_size ? any_size : shape[i] + other[i];
    }
  }
  if (first.kind() == Kind::tensor) return Type::tensor(tensors::promoted(operation.inputs), shape);

  expect_pixel_dtype(first);
  if (shape[2] > 4)
    refuse(
        "the result would have {} channels, and an image holds up to 4; give axis 1 to put the pictures side by "
        "side, or axis 0 to stack them",
        shape[2]);
  const auto side = [&](std::size_t i) { return static_cast<int>(std::min<std::int64_t>(shape[i], 1 << 30)); };
  return Type::image(axis == 2 ? PixelFormat::plain(side(2), first.dtype()) : first.format(),
                     within_limits({side(1), side(0)}))
      .with_pixel_aspect(first.pixel_aspect());
}

/// Pictures that lie side by side take the colour of the first one that has any.
std::optional<Value> lower_concat(const Operation& operation, std::span<const Value> inputs) {
  if (std::ranges::count(operation.inputs, Kind::image, &Type::kind) > 0)
    if (auto pixels = lower_all_to_pixels(operation, inputs)) return pixels;
  expect_alike(operation);
  if (operation.inputs[0].kind() == Kind::tensor)
    return tensors::with_inputs(operation, inputs, tensors::with_typed_literals(inputs));
  if (concat_axis(operation) == 2) return std::nullopt;
  const auto color = [](const Value& image) { return image.type().format().color; };
  const auto colored = std::ranges::find_if(inputs, [&](const Value& image) { return color(image) != Color::gray; });
  if (colored == inputs.end() || color(*colored) == Color::plain) return std::nullopt;
  const auto alike = [&](const Value& image) {
    const bool fits = color(image) == color(*colored) || color(image) == Color::plain;
    return fits ? image : convert_color(image, color(*colored));
  };
  return converted(operation, inputs, alike, alike);
}

const Op& concat_op = define_op({
    .name = "concat",
    .doc = "Concatenates tensors or images along one axis. Lists are concatenated entry by entry.",
    .ports = {{.doc = "Images of one element type, or tensors, whose types are promoted to one.", .max = Port::many}},
    .params = {{.name = "axis",
                .kind = ParamKind::integer,
                .doc = "An image's axes are rows, columns and channels. Negative numbers count from the last axis, "
                       "which for gray images is columns.",
                .fallback = -1,
                .min = -8,
                .max = 7}},
    .infer = joined_type,
    .lower = lower_concat,
    .geometry = Geometry::moved,
    .promotes = true,
});

}

std::size_t concat_axis(const Operation& operation) {
  const auto gray = [](const Type& type) { return type.kind() == Kind::image && type.format().channels == 1; };
  const int given = operation.params.integer("axis");
  const int rank = static_cast<int>(axes_of(operation.inputs[0]).size());
  const int axis = given >= 0 ? given : given + (std::ranges::all_of(operation.inputs, gray) ? 2 : rank);
  if (axis < 0 || axis >= rank) refuse("the inputs have no axis {}", given);
  return static_cast<std::size_t>(axis);
}

Value concat(const std::vector<Value>& parts, int axis) {
  return step("concat", {parts.begin(), parts.end()}, {{"axis", axis}});
}

}
