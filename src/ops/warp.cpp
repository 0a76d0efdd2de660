#include "ops/warp.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "skerry/ops/geometry.hpp"

namespace skerry {
namespace {

const Type& warped_image(const Operation& operation) {
  const Type& image = image_input(operation);
  expect_dtype(image, {DType::u8, DType::u16, DType::i16, DType::f32});
  within_limits(image.size());
  per_channel(operation.params.numbers("value"), image.format().channels, "value");
  return image;
}

std::vector<Param> remap_params() {
  return {{.name = "interpolation",
           .kind = ParamKind::text,
           .doc = "The interpolation method.",
           .fallback = "linear",
           .choices = {"linear", "nearest", "cubic"}},
          border_param("constant", true),
          border_value_param()};
}

Op warp(std::string name, const std::string& opencv_name, int rows) {
  std::vector<Param> params = remap_params();
  params.push_back({.name = "size",
                    .kind = ParamKind::size,
                    .doc = "The output's width and height. The default is the input's.",
                    .optional = true,
                    .min = 1,
                    .max = max_side});
  params.push_back({.name = "inverse",
                    .kind = ParamKind::flag,
                    .doc = "The matrix maps the output to the input, as with WARP_INVERSE_MAP.",
                    .fallback = false});
  const auto infer = [rows](const Operation& operation) {
    const Type& image = warped_image(operation);
    const Type& matrix = operation.inputs[1];
    if (matrix.kind() != Kind::tensor || matrix.shape() != Shape{rows, 3})
      refuse("'matrix' must be {} rows of 3 numbers, not {}", rows, to_string(matrix));
    expect_dtype(matrix, {DType::f32, DType::f64});
    return operation.params.has("size") ? Type::image(image.format(), operation.params.size("size")) : image;
  };
  return {.name = std::move(name),
          .doc = "Applies a geometric transform to an image, as OpenCV 4's " + opencv_name +
                 " does, with coordinates rounded to 1/32 of a pixel. Fused, it may differ by one level on 16-bit "
                 "pixels, and with cubic interpolation.",
          .ports = {{.doc = "An image."},
                    {.name = "matrix",
                     .doc = fmt::format("The {}x3 matrix, in OpenCV's coordinates: the first pixel's centre is 0, 0.",
                                        rows)}},
          .params = std::move(params),
          .infer = infer,
          .lower = lower_to_pixels,
          .geometry = Geometry::moved,
          .tolerance = float_rounding,
          .footprint = reads_own_channel};
}

Type remapped_type(const Operation& operation) {
  const Type& image = warped_image(operation);
  Operation maps = operation;
  maps.inputs.erase(maps.inputs.begin());
  for (const std::size_t index : {1U, 2U})
    if (const Type& map = image_input(operation, index); map.format() != PixelFormat::of(Color::gray, DType::f32))
      refuse("'{}' must be a gray f32 image, not {}", operation.ports[index], to_string(map));
  return Type::image(image.format(), within_limits(common_size(maps)));
}

const Op& warp_affine_op = define_op(warp("warp_affine", "warpAffine", 2));
const Op& warp_perspective_op = define_op(warp("warp_perspective", "warpPerspective", 3));

const Op& remap_op = define_op({
    .name = "remap",
    .doc = "Samples each pixel at the coordinates that two maps give, as OpenCV 4's remap does, rounded to 1/32 of a "
           "pixel. Fused, it may differ by one level on 16-bit pixels, and with cubic interpolation.",
    .ports = {{.doc = "An image."},
              {.name = "x", .doc = "A gray f32 image of the output's size: the source x of each pixel."},
              {.name = "y", .doc = "The same for y."}},
    .params = remap_params(),
    .infer = remapped_type,
    .lower = lower_all_to_pixels,
    .geometry = Geometry::moved,
    .tolerance = float_rounding,
});

Value warp_step(std::string_view op, const Value& image, const Value& matrix, const WarpOptions& options) {
  return step(op, {image, {"matrix", matrix}},
              {{"size", options.size},
               {"interpolation", options.interpolation},
               {"border", options.border},
               {"value", options.value},
               {"inverse", options.inverse}});
}

double reciprocal(double determinant) { return determinant == 0 ? 0 : 1 / determinant; }

Transform invert_affine(const std::array<double, 9>& m) {
  const double d = reciprocal((m[0] * m[4]) - (m[1] * m[3]));
  const std::array a{m[4] * d, m[1] * -d, m[3] * -d, m[0] * d};
  return {{a[0], a[1], (-a[0] * m[2]) - (a[1] * m[5]), a[2], a[3], (-a[2] * m[2]) - (a[3] * m[5]), 0, 0, 1}};
}

Transform invert_perspective(const std::array<double, 9>& m) {
  const auto minor = [&](int a, int b, int c, int d) { return (m[a] * m[b]) - (m[c] * m[d]); };
  Transform inverse{{minor(4, 8, 5, 7), minor(2, 7, 1, 8), minor(1, 5, 2, 4), minor(5, 6, 3, 8), minor(0, 8, 2, 6),
                     minor(2, 3, 0, 5), minor(3, 7, 4, 6), minor(1, 6, 0, 7), minor(0, 4, 1, 3)}};
  const double d = reciprocal((m[0] * inverse.m[0]) + (m[1] * inverse.m[3]) + (m[2] * inverse.m[6]));
  for (double& number : inverse.m) number *= d;
  return inverse;
}

}

Transform warp_source(const Params& params, const Tensor& matrix) {
  const std::vector<double> numbers = matrix.numbers();
  if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
    fail("the warp's matrix holds a number that is not finite");
  Transform given;
  std::ranges::copy(numbers, given.m.begin());
  if (params.flag("inverse")) return given;
  return numbers.size() == given.m.size() ? invert_perspective(given.m) : invert_affine(given.m);
}

Value warp_affine(const Value& image, const Value& matrix, const WarpOptions& options) {
  return warp_step("warp_affine", image, matrix, options);
}

Value warp_perspective(const Value& image, const Value& matrix, const WarpOptions& options) {
  return warp_step("warp_perspective", image, matrix, options);
}

Value remap(const Value& image, const Value& x, const Value& y, const RemapOptions& options) {
  return step("remap", {image, {"x", x}, {"y", y}},
              {{"interpolation", options.interpolation}, {"border", options.border}, {"value", options.value}});
}

}
