// Ops that move whole pixels: crops, flips, rotations by right angles, and padding.
#include "skerry/ops/geometry.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "core/selections.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

const Type& pixels(const Operation& operation) {
  const Type& image = image_input(operation);
  expect_pixel_dtype(image);
  return image;
}

Type transposed(const Type& image) {
  return Type::image(image.format(), {image.size().height, image.size().width})
      .with_pixel_aspect(1 / image.pixel_aspect());
}

/// More or fewer of the same pixels.
Type at_size(const Type& image, Size size) {
  return Type::image(image.format(), size).with_pixel_aspect(image.pixel_aspect());
}

Param offset(std::string name, std::string doc) {
  return {.name = std::move(name),
          .kind = ParamKind::integer,
          .doc = std::move(doc),
          .fallback = 0,
          .min = 0,
          .max = max_side};
}

Type cropped_type(const Operation& operation) {
  const Type& image = pixels(operation);
  const Size size = operation.params.size("size");
  const int right = operation.params.integer("x") + size.width;
  const int bottom = operation.params.integer("y") + size.height;
  const auto beyond = [](int end, int side) { return side != any_size && end > side; };
  if (beyond(right, image.size().width) || beyond(bottom, image.size().height))
    refuse("it needs an image of at least {}x{}; crop less, or pad the image first", right, bottom);
  return at_size(image, size);
}

/// It refuses what the crop that it came from would have refused.
Type with_margin_type(const Operation& operation) {
  const Type least = cropped_type(operation);
  const Size whole = operation.inputs[0].size();
  const Size margin = operation.params.size("margin");
  const auto side = [&](int wanted, int length, const char* start) {
    return length == any_size ? any_size : std::min(wanted, length - operation.params.integer(start));
  };
  return at_size(least, {side(least.size().width + margin.width, whole.width, "x"),
                         side(least.size().height + margin.height, whole.height, "y")});
}

Type padded_type(const Operation& operation) {
  const Type& image = pixels(operation);
  per_channel(operation.params.numbers("value"), image.format().channels, "value");
  const auto grown = [&](int side, const char* before, const char* after) {
    return side == any_size ? any_size : side + operation.params.integer(before) + operation.params.integer(after);
  };
  const Size size = within_limits(image.size());
  return at_size(image, within_limits({grown(size.width, "left", "right"), grown(size.height, "top", "bottom")}));
}

std::optional<Value> lower_rotate(const Operation& operation, std::span<const Value> inputs) {
  const int degrees = operation.params.integer("degrees");
  if (degrees % 90 != 0) refuse("{} degrees is not a multiple of 90; use warp_affine for other angles", degrees);
  if (auto picture = converted(operation, inputs, as_picture)) return picture;
  pixels(operation);
  const int quarters = ((degrees / 90) + 4) % 4;
  if (quarters == 0) return inputs[0];
  if (quarters == 2) return flip(inputs[0], "both");
  return flip(transpose(inputs[0]), quarters == 1 ? "horizontal" : "vertical");
}

const Op& crop_op = define_op({
    .name = "crop",
    .doc = "Crops a fixed rectangle of whole pixels, which must lie inside the image.",
    .params = {offset("x", "The first column."),
               offset("y", "The first row."),
               {.name = "size", .kind = ParamKind::size, .doc = "The width and height.", .min = 1, .max = max_side}},
    .infer = cropped_type,
    .lower = lower_to_pixels,
    .geometry = Geometry::moved,
});

const Op& crop_with_margin_op = define_shadowable_op({
    .name = "crop_with_margin",
    .doc = "Crops a rectangle, and as much of a margin to its right and below it as the image has.",
    .params = {crop_op.params[0],
               crop_op.params[1],
               crop_op.params[2],
               {.name = "margin", .kind = ParamKind::size, .min = 0}},
    .infer = with_margin_type,
    .internal = true,
    .geometry = Geometry::moved,
});

const Op& flip_op = define_op({
    .name = "flip",
    .doc = "Flips (mirrors) an image.",
    .params = {{.name = "direction",
                .kind = ParamKind::text,
                .doc = "horizontal swaps left and right, and vertical top and bottom.",
                .fallback = "horizontal",
                .choices = {"horizontal", "vertical", "both"}}},
    .infer = pixels,
    .lower = lower_to_pixels,
    .geometry = Geometry::moved,
    .footprint = reads_own_channel,
});

const Op& transpose_op = define_op({
    .name = "transpose",
    .doc = "Transposes an image: swaps its rows and columns.",
    .infer = [](const Operation& operation) { return transposed(pixels(operation)); },
    .lower = lower_to_pixels,
    .geometry = Geometry::moved,
    .footprint = reads_own_channel,
});

const Op& rotate_op = define_op({
    .name = "rotate",
    .doc = "Rotates an image by a multiple of 90 degrees.",
    .params = {{.name = "degrees",
                .kind = ParamKind::integer,
                .doc = "A multiple of 90, clockwise.",
                .min = -360,
                .max = 360}},
    .lower = lower_rotate,
});

const Op& pad_op = define_op({
    .name = "pad",
    .doc = "Pads an image with a border, as OpenCV's copyMakeBorder does.",
    .params = {offset("top", "Rows added above."), offset("bottom", "Rows added below."),
               offset("left", "Columns added on the left."), offset("right", "Columns added on the right."),
               border_param("constant", true), border_value_param()},
    .infer = padded_type,
    .lower = lower_to_pixels,
    .geometry = Geometry::moved,
    .footprint = reads_own_channel,
});

Hoisted split_crop(const Operation& crop, Size radius) {
  if (radius == Size{0, 0}) return {crop};
  const int left = std::min(crop.params.integer("x"), radius.width);
  const int top = std::min(crop.params.integer("y"), radius.height);
  const Size size = crop.params.size("size");
  return {{&crop_with_margin_op,
           {{"x", crop.params.integer("x") - left},
            {"y", crop.params.integer("y") - top},
            {"size", Size{size.width + left, size.height + top}},
            {"margin", radius}}},
          Operation{&crop_op, {{"x", left}, {"y", top}, {"size", size}}}};
}

/// Moving pixels costs by their bytes.
bool is_pointwise_and_keeps_bytes(const Operation& op, const Footprint& footprint) {
  const auto bytes = [](const Type& type) {
    return type.kind() == Kind::image ? type.format().channels * size_of(type.dtype()) : 0;
  };
  return footprint.radius == Size{0, 0} &&
         std::ranges::all_of(op.inputs, [&](const Type& input) { return bytes(input) <= bytes(op.output); });
}

const bool added =
    add_selection(crop_op, {[](const Operation&, const Footprint& it) { return it.radius.has_value(); }, split_crop}) &&
    add_selection(flip_op, {is_pointwise_and_keeps_bytes}) &&
    add_selection(transpose_op, {is_pointwise_and_keeps_bytes});

}

Value crop(const Value& image, int x, int y, Size size) {
  return step("crop", {image}, {{"x", x}, {"y", y}, {"size", size}});
}

Value flip(const Value& image, const std::string& direction) {
  return step("flip", {image}, {{"direction", direction}});
}

Value transpose(const Value& image) { return step("transpose", {image}); }

Value rotate(const Value& image, int degrees) { return step("rotate", {image}, {{"degrees", degrees}}); }

Value pad(const Value& image, const PadOptions& options) {
  return step("pad", {image},
              {{"top", options.top},
               {"bottom", options.bottom},
               {"left", options.left},
               {"right", options.right},
               {"border", options.border},
               {"value", options.value}});
}

}
