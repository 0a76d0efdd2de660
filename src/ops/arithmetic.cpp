// Element-wise arithmetic and mathematical functions.
#include "core/fail.hpp"
#include "ops/elementwise.hpp"
#include "ops/image_rules.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry {
namespace {

DType float_dtype(const Operation& operation) {
  const DType dtype = shared_dtype(operation);
  if (dtype != DType::f32 && dtype != DType::f64)
    refuse("it works on f32 elements, not on {}; cast the input first", to_string(dtype));
  return dtype;
}

DType blend_dtype(const Operation& operation) {
  const DType weight = operation.inputs[2].dtype();
  if (weight != DType::f32 && weight != DType::f64)
    refuse("the weight must be f32, from 0 to 1, not {}; cast a mask of 0 to 255 with scale: 1/255", to_string(weight));
  return is_numbers(operation, 0) ? shared_dtype(operation, 1, 2) : operation.inputs[0].dtype();
}

Param result_dtype() { return dtype_param("The result's element type. Inputs of different types need it."); }
Param scale_param() { return {.name = "scale", .doc = "A scale factor, applied before rounding.", .fallback = 1}; }
Param degrees_param() {
  return {.name = "degrees", .kind = ParamKind::flag, .doc = "Angles are in degrees, not radians.", .fallback = false};
}

Value record_of(const char* first, const Value& a, const char* second, const Value& b) {
  return step("record", {{std::string("in.") + first, a}, {std::string("in.") + second, b}});
}

const bool defined = [] {
  const auto define = [](Elementwise description) { define_op(elementwise_op(std::move(description))); };
  const auto define_inexact = [&](double tolerance, Elementwise description) {
    description.tolerance = tolerance;
    define(std::move(description));
  };
  define({"add", "a + b, rounded and saturated.", operands(2), {result_dtype()}});
  define({"subtract", "a - b, rounded and saturated.", operands(2), {result_dtype()}});
  define_inexact(
      1e-6,
      {"multiply",
       "a * b * scale, rounded and saturated. With a scale, it is within one level of OpenCV's, or for f32 within "
       "a relative 1e-6.",
       operands(2),
       {scale_param(), result_dtype()}});
  define({"divide",
          "a * scale / b, rounded and saturated. For an integer result, a division by zero gives zero.",
          operands(2),
          {scale_param(), result_dtype()}});
  define({"abs_diff", "The absolute difference |a - b|, saturated.", operands(2)});
  define({"min", "The element-wise minimum of a and b.", operands(2)});
  define({"max", "The element-wise maximum of a and b.", operands(2)});
  define_inexact(
      float_rounding,
      {"add_weighted",
       "a * alpha + b * beta + gamma, rounded and saturated. A result halfway between two integers may go to "
       "either, as in OpenCV, and an f32 is right to within 1e-6 times the larger term.",
       operands(2),
       {{.name = "alpha", .doc = "The weight of a."},
        {.name = "beta", .doc = "The weight of b."},
        {.name = "gamma", .doc = "Added to the sum.", .fallback = 0},
        result_dtype()}});
  define({"blend",
          "Alpha blending: a * weight + b * (1 - weight), rounded to the type of a.",
          operands(3, "a, b and the weight, which is a number or an f32 image."),
          {},
          blend_dtype});
  define({.name = "cast",
          .doc = "Converts to another element type, as OpenCV's convertTo does. The result is a * scale + offset, "
                 "rounded half to even, and saturated. With both a scale and an offset, a result halfway between two "
                 "integers may go to either.",
          .operands = operands(1, "An image or a tensor."),
          .params = {{.name = "dtype",
                      .kind = ParamKind::text,
                      .doc = "The result's element type. Images are u8, u16, i16, i32 or f32.",
                      .choices = {"u8", "i8", "u16", "i16", "i32", "i64", "f16", "f32", "f64", "bool"}},
                     scale_param(),
                     {.name = "offset", .doc = "Added before rounding.", .fallback = 0}},
          .takes_any_dtype = true,
          .tolerance = 1e-6});

  const Port one = operands(1, "An f32 image or tensor.");
  const Port two = operands(2, "x and y, as f32.");
  define({"sqrt", "The square root.", one, {}, float_dtype});
  define_inexact(1e-5, {"exp", "The exponential function. Its relative error is under 1e-5.", one, {}, float_dtype});
  define_inexact(1e-6, {"magnitude",
                        "The magnitude of the vectors (x, y). It is within one unit in the last place of OpenCV's.",
                        two,
                        {},
                        float_dtype});
  define_inexact(float_rounding, {"phase",
                                  "The angle of the vectors (x, y), from 0 to 2 pi or 360 degrees. It is within 1e-6 "
                                  "of a full circle of OpenCV's, and like that accurate to 0.3 degrees.",
                                  two,
                                  {degrees_param()},
                                  float_dtype});
  define_inexact(
      1e-4,
      {"cos", "The cosine. Its error is under 2e-5 for angles of a few periods.", one, {degrees_param()}, float_dtype});
  define_inexact(
      1e-4,
      {"sin", "The sine. Its error is under 2e-5 for angles of a few periods.", one, {degrees_param()}, float_dtype});

  define_op({.name = "abs",
             .doc = "The absolute value |a|, saturated.",
             .ports = {operands(1, "An image or a tensor.")},
             .lower = [](const Operation&, std::span<const Value> in) { return abs_diff(in[0], 0.0); }});
  define_op({.name = "cart_to_polar",
             .doc = "Converts Cartesian to polar coordinates. Gives the fields `magnitude` and `angle`, as magnitude "
                    "and phase compute them.",
             .ports = {two},
             .params = {degrees_param()},
             .lower = [](const Operation& operation, std::span<const Value> in) {
               return record_of("magnitude", magnitude(in[0], in[1]), "angle",
                                step("phase", {in[0], in[1]}, operation.params));
             }});
  define_op({.name = "polar_to_cart",
             .doc = "Converts polar to Cartesian coordinates. Gives the fields `x` and `y`.",
             .ports = {operands(2, "The magnitude and the angle, as f32.")},
             .params = {degrees_param()},
             .lower = [](const Operation& operation, std::span<const Value> in) {
               return record_of("x", in[0] * step("cos", {in[1]}, operation.params), "y",
                                in[0] * step("sin", {in[1]}, operation.params));
             }});
  return true;
}();

}  // namespace

Value scalars(const std::vector<double>& numbers) {
  return constant(Tensor::of(DType::f64, {std::ssize(numbers)}, numbers));
}

Value add(const Value& a, const Value& b, const ArithmeticOptions& options) {
  return step("add", {a, b}, {{"dtype", options.dtype}});
}
Value subtract(const Value& a, const Value& b, const ArithmeticOptions& options) {
  return step("subtract", {a, b}, {{"dtype", options.dtype}});
}
Value multiply(const Value& a, const Value& b, const ProductOptions& options) {
  return step("multiply", {a, b}, {{"scale", options.scale}, {"dtype", options.dtype}});
}
Value divide(const Value& a, const Value& b, const ProductOptions& options) {
  return step("divide", {a, b}, {{"scale", options.scale}, {"dtype", options.dtype}});
}
Value abs_diff(const Value& a, const Value& b) { return step("abs_diff", {a, b}); }
Value abs(const Value& a) { return step("abs", {a}); }
Value min(const Value& a, const Value& b) { return step("min", {a, b}); }
Value max(const Value& a, const Value& b) { return step("max", {a, b}); }

Value add_weighted(const Value& a, const Value& b, const WeightOptions& options) {
  return step("add_weighted", {a, b},
              {{"alpha", options.alpha}, {"beta", options.beta}, {"gamma", options.gamma}, {"dtype", options.dtype}});
}
Value blend(const Value& a, const Value& b, const Value& weight) { return step("blend", {a, b, weight}); }
Value cast(const Value& a, DType dtype, const CastOptions& options) {
  return step("cast", {a}, {{"dtype", dtype}, {"scale", options.scale}, {"offset", options.offset}});
}

Value sqrt(const Value& a) { return step("sqrt", {a}); }
Value exp(const Value& a) { return step("exp", {a}); }
Value magnitude(const Value& x, const Value& y) { return step("magnitude", {x, y}); }
Value phase(const Value& x, const Value& y, const AngleOptions& options) {
  return step("phase", {x, y}, {{"degrees", options.degrees}});
}
Value cos(const Value& angle, const AngleOptions& options) {
  return step("cos", {angle}, {{"degrees", options.degrees}});
}
Value sin(const Value& angle, const AngleOptions& options) {
  return step("sin", {angle}, {{"degrees", options.degrees}});
}
Value cart_to_polar(const Value& x, const Value& y, const AngleOptions& options) {
  return step("cart_to_polar", {x, y}, {{"degrees", options.degrees}});
}
Value polar_to_cart(const Value& magnitude, const Value& angle, const AngleOptions& options) {
  return step("polar_to_cart", {magnitude, angle}, {{"degrees", options.degrees}});
}

}  // namespace skerry
