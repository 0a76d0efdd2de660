#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "ops/taps.hpp"
#include "ops/to_tensor.hpp"
#include "skerry/ops/geometry.hpp"

namespace skerry {
namespace {

int scaled(int side, double scale) {
  if (side == any_size) return any_size;
  return static_cast<int>(std::clamp(std::nearbyint(side * scale), 1.0, 1e9));
}

Type resized_type(const Operation& operation) {
  const Type& image = image_input(operation);
  const Params& params = operation.params;
  expect_pixel_dtype(image);
  if (params.text("interpolation") != "nearest") expect_dtype(image, {DType::u8, DType::u16, DType::i16, DType::f32});
  const bool like = operation.inputs.size() > 1;
  if (like ? params.has("size") || params.has("scale") : params.has("size") == params.has("scale"))
    refuse("give either 'size' or 'scale', or a picture as 'like'");
  const Size given = within_limits(image.size());
  if (like) return Type::image(image.format(), within_limits(image_input(operation, 1).size()));
  if (params.has("size")) return Type::image(image.format(), params.size("size"));
  const std::vector<double>& scale = params.numbers("scale");
  if (scale.empty() || scale.size() > 2) refuse("'scale' has {} numbers; give one, or [x, y]", scale.size());
  return Type::image(image.format(),
                     within_limits({scaled(given.width, scale.front()), scaled(given.height, scale.back())}));
}

/// A resize of crops samples their frame directly. Area and antialiased modes cannot, since rotated regions are sampled
/// at points.
std::optional<Value> lower_resize(const Operation& operation, std::span<const Value> inputs) {
  const Node& source = inputs[0].node();
  const Params& params = operation.params;
  if (!is_crop_each(source) || !params.has("size") || is_wide(parse_interpolation(params.text("interpolation"))))
    return converted(operation, inputs, as_packed_picture, as_picture);
  resized_type(operation);
  return step("sample_each", {source.inputs[0], {"regions", source.inputs[1]}}, params);
}

const Op& resize_op = define_op({
    .name = "resize",
    .doc =
        "Resizes an image. The antialiased modes equal Pillow's BILINEAR and BICUBIC on u8. The others equal OpenCV's, "
        "except that fused `cubic`, and fused 16-bit pixels, may differ by one level, as OpenCV's own builds do.",
    .ports = {{}, {.name = "like", .doc = "In place of `size`: an image whose size to take.", .min = 0}},
    .params = {{.name = "size",
                .kind = ParamKind::size,
                .doc = "The new width and height.",
                .optional = true,
                .min = 1,
                .max = max_side},
               {.name = "scale",
                .kind = ParamKind::numbers,
                .doc = "In place of `size`: a scale factor, or [x, y]. Each side is rounded half to even, to at least "
                       "1, and the whole image is stretched to that size.",
                .optional = true,
                .min = 1.0 / max_side,
                .max = max_side},
               {.name = "interpolation",
                .kind = ParamKind::text,
                .doc = "The interpolation method.",
                .fallback = "linear",
                .choices = interpolation_names()}},
    .infer = resized_type,
    .lower = lower_resize,
    .geometry = Geometry::kept,
    .tolerance = float_rounding,
    .footprint =
        [](const Operation& operation) {
          // OpenCV rounds otherwise where it halves two channels.
          return operation.inputs[0].format().channels == 2 ? Footprint{} : reads_own_channel(operation);
        },
});

}

Value resize(const Value& image, Size size, const ResizeOptions& options) {
  return step("resize", {image}, {{"size", size}, {"interpolation", options.interpolation}});
}

Value resize(const Value& image, double scale, const ResizeOptions& options) {
  return step("resize", {image}, {{"scale", scale}, {"interpolation", options.interpolation}});
}

}
