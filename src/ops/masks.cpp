// Element-wise ops that make or apply masks: bitwise logic, comparisons, thresholds and lookup tables.
#include "core/fail.hpp"
#include "ops/conversions.hpp"
#include "ops/elementwise.hpp"
#include "ops/image_rules.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry {
namespace {

DType mask_dtype(const Operation& operation) {
  shared_dtype(operation);
  return DType::u8;
}

DType select_dtype(const Operation& operation) {
  if (operation.inputs[0].dtype() != DType::u8)
    refuse("the mask must be u8, not {}; make one with compare", to_string(operation.inputs[0].dtype()));
  return shared_dtype(operation, 1);
}

DType threshold_dtype(const Operation& operation) {
  const Type& threshold = operation.inputs[1];
  if (threshold.kind() != Kind::tensor) refuse("the threshold must be a number; to compare two images, use compare");
  return operation.inputs[0].dtype();
}

/// Kernels always get the threshold as a second operand.
Op threshold_op() {
  Op op = elementwise_op({"threshold",
                          "Thresholds each element, as OpenCV's threshold does.",
                          {.doc = "An image or a tensor. A second input, such as a mean, is the threshold.", .max = 2},
                          {{.name = "value", .doc = "The threshold.", .optional = true},
                           {.name = "max", .doc = "The non-zero value of `binary` and `binary_inv`.", .fallback = 255},
                           {.name = "type",
                            .kind = ParamKind::text,
                            .doc = "OpenCV's threshold type. Elements above the threshold, and the others, become: "
                                   "`max` and 0 (binary); 0 and `max` (binary_inv); the threshold and themselves "
                                   "(trunc); themselves and 0 (to_zero); 0 and themselves (to_zero_inv).",
                            .fallback = "binary",
                            .choices = {"binary", "binary_inv", "trunc", "to_zero", "to_zero_inv"}},
                           {.name = "otsu",
                            .kind = ParamKind::flag,
                            .doc = "Computes the threshold of a gray u8 image by Otsu's method, and ignores `value`.",
                            .fallback = false}},
                          threshold_dtype});
  op.lower = [others = op.lower](const Operation& operation, std::span<const Value> in) -> std::optional<Value> {
    const bool otsu = operation.params.flag("otsu");
    const bool value = operation.params.has("value");
    if (in.size() == 2 && (otsu || value)) refuse("its second input is the threshold, so leave out 'value' and 'otsu'");
    if (in.size() == 2) return others(operation, in);
    if (!otsu && !value) refuse("it needs a threshold: give 'value', or 'otsu: true', or a second input");
    return step("threshold", {in[0], otsu ? step("otsu", {in[0]}) : Value(operation.params.number("value"))},
                {{"max", operation.params["max"]}, {"type", operation.params["type"]}});
  };
  return op;
}

Type in_range_type(const Operation& operation) {
  const Type& image = image_input(operation);
  expect_pixel_dtype(image);
  for (const char* bound : {"low", "high"})
    per_channel(operation.params.numbers(bound), image.format().channels, bound);
  return Type::image(PixelFormat::of(Color::gray), image.size());
}

std::optional<Value> lower_lut(const Operation& operation, std::span<const Value> in) {
  if (auto packed = lower_to_pixels(operation, in)) return packed;
  const Type& table = operation.inputs[1];
  const bool plain_numbers = table.kind() == Kind::tensor && table.dtype() == DType::f64;
  if (!plain_numbers && !operation.params.has("dtype")) return std::nullopt;
  return lut(in[0], cast(in[1], operation.params.has("dtype") ? operation.params.dtype("dtype") : DType::u8));
}

Type lut_type(const Operation& operation) {
  const Type& image = image_input(operation);
  const Type& table = operation.inputs[1];
  expect_dtype(image, {DType::u8});
  PixelFormat format = image.format();
  if (table.kind() != Kind::tensor || (table.shape() != Shape{256} && table.shape() != Shape{256, format.channels}))
    refuse("the table must be a tensor of shape 256 or 256x{}, not {}", format.channels, to_string(table));
  expect_pixel_dtype(table);
  format.dtype = table.dtype();
  return Type::image(format, image.size());
}

const bool defined = [] {
  const auto define = [](Elementwise description) { define_op(elementwise_op(std::move(description))); };
  define({"bitwise_and", "Bitwise AND of a and b.", operands(2)});
  define({"bitwise_or", "Bitwise OR of a and b.", operands(2)});
  define({"bitwise_xor", "Bitwise XOR of a and b.", operands(2)});
  define({"bitwise_not", "Bitwise NOT: inverts every bit.", operands(1, "An image or a tensor.")});
  define({.name = "compare",
          .doc = "Element-wise comparison of a and b. Gives a u8 mask: 255 where the relation holds, and 0 elsewhere.",
          .operands = operands(2),
          .params = {{.name = "relation",
                      .kind = ParamKind::text,
                      .doc = "Equal, not equal, less, less or equal, greater, or greater or equal.",
                      .choices = {"eq", "ne", "lt", "le", "gt", "ge"}}},
          .dtype = mask_dtype,
          .gives_mask = true});
  define({"select",
          "Chooses a where the mask is non-zero, and b elsewhere, like NumPy's where.",
          operands(3, "A u8 mask, a and b."),
          {},
          select_dtype});
  define_op({.name = "mask",
             .doc = "Applies a mask: keeps a where the mask is non-zero, and gives 0 elsewhere.",
             .ports = {operands(2, "a and a u8 mask.")},
             .lower = [](const Operation&, std::span<const Value> in) { return select(in[1], in[0], 0.0); }});
  define_op(threshold_op());
  define_op(
      {.name = "in_range",
       .doc = "Range check, as OpenCV's inRange. Gives a gray u8 mask: 255 where every channel is between its bounds, "
              "and 0 elsewhere.",
       .ports = {{.doc = "An image."}},
       .params =
           {{.name = "low", .kind = ParamKind::numbers, .doc = "The inclusive lower bound, or one for each channel."},
            {.name = "high", .kind = ParamKind::numbers, .doc = "The inclusive upper bound, or one for each channel."}},
       .infer = in_range_type,
       .lower = lower_to_pixels,
       .geometry = Geometry::kept,
       .footprint = reads_own_pixel});
  define_op(
      {.name = "lut",
       .doc = "Maps each element through a lookup table.",
       .ports = {operands(2, "A u8 image, and 256 numbers or 256 rows with one for each channel.")},
       .params = {dtype_param("The result's element type. The default is the table's, or u8 for plain numbers.")},
       .infer = lut_type,
       .lower = lower_lut,
       .geometry = Geometry::kept,
       .footprint = [](const Operation& lut) { return Footprint{Size{0, 0}, lut.inputs[1].shape().size() == 1}; }});
  return true;
}();

}  // namespace

Value bitwise_and(const Value& a, const Value& b) { return step("bitwise_and", {a, b}); }
Value bitwise_or(const Value& a, const Value& b) { return step("bitwise_or", {a, b}); }
Value bitwise_xor(const Value& a, const Value& b) { return step("bitwise_xor", {a, b}); }
Value bitwise_not(const Value& a) { return step("bitwise_not", {a}); }

Value compare(const Value& a, const Value& b, const std::string& relation) {
  return step("compare", {a, b}, {{"relation", relation}});
}
Value select(const Value& mask, const Value& a, const Value& b) { return step("select", {mask, a, b}); }
Value mask(const Value& a, const Value& where) { return step("mask", {a, where}); }

Value threshold(const Value& a, const ThresholdOptions& options) {
  return step("threshold", {a},
              {{"value", options.value}, {"max", options.max}, {"type", options.type}, {"otsu", options.otsu}});
}
Value threshold(const Value& a, const Value& level, const ThresholdOptions& options) {
  return step("threshold", {a, level},
              {{"value", options.value}, {"max", options.max}, {"type", options.type}, {"otsu", options.otsu}});
}

Value in_range(const Value& image, const RangeOptions& options) {
  return step("in_range", {image}, {{"low", options.low}, {"high", options.high}});
}
Value lut(const Value& image, const Value& table) { return step("lut", {image, table}); }

}  // namespace skerry
