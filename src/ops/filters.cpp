// Linear filters, derivatives and the median filter.
#include "ops/filters.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "ops/conversions.hpp"
#include "ops/elementwise.hpp"
#include "ops/image_rules.hpp"
#include "skerry/ops/filters.hpp"

namespace skerry {
namespace {

void expect_odd(int side) {
  if (side % 2 == 0) refuse("'size' must be odd, so that the kernel has a centre; use {} or {}", side - 1, side + 1);
}

Type gaussian_type(const Operation& operation) {
  const Type type = filtered_type(operation);
  const Size size = gaussian_size(operation);
  if (std::min(size.width, size.height) == 0) refuse("it needs a 'size' or a 'sigma' above zero");
  if (std::max(size.width, size.height) > max_window)
    refuse("this sigma needs a kernel of over {} pixels; blur a smaller copy of the picture", max_window);
  expect_odd(size.width);
  expect_odd(size.height);
  return type;
}

Type box_type(const Operation& operation) {
  const Type& image = image_input(operation);
  if (image.dtype() != DType::i32) return filtered_type(operation);
  PixelFormat format = image.format();
  format.dtype = chosen_dtype(operation);
  return Type::image(format, image.size());
}

Type median_type(const Operation& operation) {
  const Type type = filtered_type(operation);
  const int size = operation.params.integer("size");
  expect_odd(size);
  if (size > 5 && type.dtype() != DType::u8) refuse("a size above 5 needs u8 elements; cast the input first");
  return type;
}

Type sobel_type(const Operation& operation) {
  const int size = operation.params.integer("size");
  const int order = std::max(operation.params.integer("dx"), operation.params.integer("dy"));
  expect_odd(size);
  if (order == 0) refuse("it takes no derivative; set 'dx' or 'dy' to 1");
  if (order >= std::max(size, 3)) refuse("a derivative of order {} needs a 'size' above {}", order, order);
  return filtered_type(operation);
}

Type scharr_type(const Operation& operation) {
  if (operation.params.integer("dx") + operation.params.integer("dy") != 1)
    refuse("it takes one first derivative; set one of 'dx' and 'dy' to 1, and the other to 0");
  return filtered_type(operation);
}

Type laplacian_type(const Operation& operation) {
  expect_odd(operation.params.integer("size"));
  return filtered_type(operation);
}

void expect_taps(std::int64_t count, const char* name) {
  if (count < 1 || count > max_window) refuse("'{}' must have 1 to {} numbers along a side", name, max_window);
}

Type filter2d_type(const Operation& operation) {
  const Shape& shape = operation.params.tensor("kernel").shape();
  if (shape.size() != 2) refuse("'kernel' must be rows of numbers, such as [[0, 1, 0], [1, -4, 1], [0, 1, 0]]");
  for (const std::int64_t side : shape) expect_taps(side, "kernel");
  return filtered_type(operation);
}

Type separable_type(const Operation& operation) {
  for (const char* name : {"kernel_x", "kernel_y"}) expect_taps(std::ssize(operation.params.numbers(name)), name);
  return filtered_type(operation);
}

Size given_window(const Operation& operation) { return operation.params.size("size"); }
/// A derivative of size 1 still spans three pixels, as Scharr's does.
Size square_window(const Operation& operation) {
  const int side = operation.params.has("size") ? std::max(operation.params.integer("size"), 3) : 3;
  return {side, side};
}
Size dense_window(const Operation& operation) {
  const Shape& shape = operation.params.tensor("kernel").shape();
  return {static_cast<int>(shape[1]), static_cast<int>(shape[0])};
}
Size separable_window(const Operation& operation) {
  return {static_cast<int>(operation.params.numbers("kernel_x").size()),
          static_cast<int>(operation.params.numbers("kernel_y").size())};
}

void define_filter(std::string name, std::string doc, std::vector<Param> params, Type (*infer)(const Operation&),
                   Size (*window)(const Operation&), double tolerance = float_rounding) {
  define_op({.name = std::move(name),
             .doc = std::move(doc),
             .ports = {{.doc = "An image of u8, u16, i16 or f32."}},
             .params = std::move(params),
             .infer = infer,
             .lower = lower_to_pixels,
             .geometry = Geometry::kept,
             .tolerance = tolerance,
             .footprint = [window](const Operation& operation) { return window_footprint(window(operation)); }});
}

Param order_param(const char* name, const char* doc, int most) {
  return {.name = name, .kind = ParamKind::integer, .doc = doc, .fallback = 0, .min = 0, .max = 1.0 * most};
}

Param side_param(ParamValue fallback, int most) {
  return {.name = "size",
          .kind = ParamKind::integer,
          .doc = "The kernel size, which must be odd.",
          .fallback = std::move(fallback),
          .min = 1,
          .max = 1.0 * most};
}

const bool defined = [] {
  const std::string rounding =
      " On integers it is exact while the coefficients are integers and the sums stay under 2^24. Otherwise it is "
      "within one level of OpenCV's, or for f32 within 1e-5 of the largest sum.";
  const Param border = border_param("reflect_101");
  const Param scale{.name = "scale", .doc = "A scale factor, applied before rounding.", .fallback = 1};
  const Param delta{.name = "delta", .doc = "Added before rounding.", .fallback = 0};
  const Param dtype = dtype_param();

  define_filter("gaussian_blur",
                "Gaussian blur. It equals OpenCV's for u8 and u16, and is within one level of it for i16, and within "
                "1e-5 of the largest value for f32.",
                {{.name = "size",
                  .kind = ParamKind::size,
                  .doc = "The kernel size, which must be odd. With 0, it is computed from `sigma`.",
                  .fallback = Size{0, 0},
                  .min = 0,
                  .max = max_window},
                 {.name = "sigma",
                  .doc = "The standard deviation, in pixels. With 0, it is computed from `size`.",
                  .fallback = 0,
                  .min = 0,
                  .max = 1e6},
                 {.name = "sigma_y",
                  .doc = "The vertical standard deviation. The default is `sigma`.",
                  .optional = true,
                  .min = 0,
                  .max = 1e6},
                 border},
                gaussian_type, gaussian_size);
  define_filter(
      "box_filter",
      "Box filter: the mean or the sum over a window. It also takes i32. It is exact for sums of integers, and for u8 "
      "means with an odd kernel size. Otherwise it is within one level of OpenCV's, or for f32 within 1e-5 of the "
      "largest value.",
      {{.name = "size", .kind = ParamKind::size, .doc = "The kernel size.", .min = 1, .max = max_window},
       {.name = "normalize", .kind = ParamKind::flag, .doc = "Gives the mean, not the sum.", .fallback = true},
       dtype,
       border},
      box_type, given_window);
  define_filter("median_blur", "Median filter over a square window. The border is replicated.", {side_param({}, 255)},
                median_type, square_window, /*tolerance=*/0);
  define_filter(
      "sobel", "Sobel derivative. Give a signed dtype to keep negative gradients." + rounding,
      {order_param("dx", "The order of the derivative along x.", 30),
       order_param("dy", "The order of the derivative along y.", 30), side_param(3, 31), dtype, scale, delta, border},
      sobel_type, square_window);
  define_filter(
      "scharr",
      "Scharr derivative: a 3x3 first derivative that is closer to rotation-invariant than Sobel's." + rounding,
      {order_param("dx", "1 for the derivative along x.", 1), order_param("dy", "1 for the derivative along y.", 1),
       dtype, scale, delta, border},
      scharr_type, square_window);
  define_filter("laplacian", "The Laplacian: the sum of the second derivatives along x and y." + rounding,
                {side_param(1, 31), dtype, scale, delta, border}, laplacian_type, square_window);
  define_filter(
      "filter2d", "2D linear filter: cross-correlation with a kernel, anchored at its centre." + rounding,
      {{.name = "kernel", .kind = ParamKind::tensor, .doc = "The coefficients, row by row."}, dtype, delta, border},
      filter2d_type, dense_window);
  define_filter("sep_filter2d",
                "Separable linear filter: cross-correlation with a horizontal and a vertical kernel." + rounding,
                {{.name = "kernel_x", .kind = ParamKind::numbers, .doc = "The horizontal kernel."},
                 {.name = "kernel_y", .kind = ParamKind::numbers, .doc = "The vertical kernel."},
                 dtype,
                 delta,
                 border},
                separable_type, separable_window);
  return true;
}();

Value derivative(std::string_view op, const Value& image, const DerivativeOptions& options) {
  return step(op, {image},
              {{"dx", options.dx},
               {"dy", options.dy},
               {"size", options.size},
               {"dtype", options.dtype},
               {"scale", options.scale},
               {"delta", options.delta},
               {"border", options.border}});
}

Params params_of(const FilterOptions& options) {
  return {{"dtype", options.dtype}, {"delta", options.delta}, {"border", options.border}};
}

}  // namespace

Type filtered_type(const Operation& operation) {
  const Type& image = image_input(operation);
  expect_dtype(image, {DType::u8, DType::u16, DType::i16, DType::f32});
  PixelFormat format = image.format();
  format.dtype = chosen_dtype(operation);
  return Type::image(format, image.size());
}

double gaussian_sigma(const Params& params, bool vertical) {
  const bool own = vertical && params.has("sigma_y") && params.number("sigma_y") > 0;
  return params.number(own ? "sigma_y" : "sigma");
}

Size gaussian_size(const Operation& operation) {
  const auto side = [&](int given, bool vertical) {
    const double sigma = gaussian_sigma(operation.params, vertical);
    if (given > 0 || sigma == 0) return given;
    return static_cast<int>(std::lrint((sigma * (operation.inputs[0].dtype() == DType::u8 ? 6 : 8)) + 1)) | 1;
  };
  const Size given = operation.params.size("size");
  return {side(given.width, false), side(given.height, true)};
}

Value gaussian_blur(const Value& image, const GaussianOptions& options) {
  return step("gaussian_blur", {image},
              {{"size", options.size.size},
               {"sigma", options.sigma},
               {"sigma_y", options.sigma_y},
               {"border", options.border}});
}

Value box_filter(const Value& image, const BoxOptions& options) {
  return step("box_filter", {image},
              {{"size", options.size.size},
               {"normalize", options.normalize},
               {"dtype", options.dtype},
               {"border", options.border}});
}

Value median_blur(const Value& image, const MedianOptions& options) {
  return step("median_blur", {image}, {{"size", options.size}});
}

Value sobel(const Value& image, const DerivativeOptions& options) { return derivative("sobel", image, options); }
Value scharr(const Value& image, const DerivativeOptions& options) { return derivative("scharr", image, options); }

Value laplacian(const Value& image, const LaplacianOptions& options) {
  Params params = params_of({options.dtype, options.delta, options.border});
  return step("laplacian", {image}, params.set("size", options.size).set("scale", options.scale));
}

Value filter2d(const Value& image, const Tensor& kernel, const FilterOptions& options) {
  return step("filter2d", {image}, params_of(options).set("kernel", kernel));
}

Value sep_filter2d(const Value& image, const std::vector<double>& kernel_x, const std::vector<double>& kernel_y,
                   const FilterOptions& options) {
  return step("sep_filter2d", {image}, params_of(options).set("kernel_x", kernel_x).set("kernel_y", kernel_y));
}

}  // namespace skerry
