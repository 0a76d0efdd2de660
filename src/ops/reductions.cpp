#include "skerry/ops/reductions.hpp"

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/elementwise.hpp"
#include "ops/image_rules.hpp"
#include "ops/tensors/axis_ops.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry {
namespace {

const Type& reduced_input(const Operation& operation) {
  const Type& type = operation.inputs[0];
  if (type.kind() == Kind::image)
    expect_pixel_dtype(type);
  else if (type.kind() == Kind::tensor)
    expect_dtype(type, {DType::u8, DType::i8, DType::u16, DType::i16, DType::i32, DType::f32, DType::f64});
  else
    refuse("it works on images and tensors, not on {}", to_string(type));
  return type;
}

Type per_channel_type(const Operation& operation) {
  const Type& type = reduced_input(operation);
  return Type::tensor(DType::f64, type.kind() == Kind::image ? Shape{type.format().channels} : Shape{});
}

Type histogram_type(const Operation& operation) {
  const Type& image = image_input(operation);
  expect_dtype(image, {DType::u8, DType::u16, DType::f32});
  if (static_cast<float>(operation.params.number("low")) >= static_cast<float>(operation.params.number("high")))
    refuse("'low' must be under 'high', even as f32");
  const int bins = operation.params.integer("bins");
  const int channels = image.format().channels;
  return Type::tensor(DType::i32, channels == 1 ? Shape{bins} : Shape{channels, bins});
}

Value gray_histogram(const Value& given) {
  const Value image = as_picture(given);
  if (image.type().kind() != Kind::image || image.type().format() != PixelFormat::of(Color::gray))
    refuse("it works on gray u8 images; use convert_color or cast first");
  return histogram(image);
}

std::optional<Value> lower_normalize(const Operation& operation, std::span<const Value> inputs) {
  if (auto packed = lower_to_packed(operation, inputs)) return packed;
  const Value& a = inputs[0];
  const Params& params = operation.params;
  const std::string& norm = params.text("norm");
  const DType dtype = params.has("dtype") ? params.dtype("dtype") : reduced_input(operation).dtype();
  const Value terms = step("normalizing_terms",
                           norm == "min_max" ? std::vector<Argument>{reduce_min(a), reduce_max(a)}
                                             : std::vector<Argument>{reduce_norm(a, norm)},
                           {{"alpha", params["alpha"]}, {"beta", params["beta"]}, {"single", dtype == DType::f32}});
  return step("rescale", {a, terms}, {{"dtype", dtype}});
}

Type rescaled_type(const Operation& operation) {
  const Type& type = operation.inputs[0];
  const DType dtype = operation.params.dtype("dtype");
  if (type.kind() == Kind::tensor) return Type::tensor(dtype, type.shape());
  PixelFormat format = type.format();
  format.dtype = dtype;
  return Type::image(format, type.size());
}

/// Also widens the tensors that OpenCV cannot hold.
Value as_reducible(const Value& value) {
  const DType dtype = value.type().dtype();
  const bool rare = dtype == DType::i64 || dtype == DType::f16 || dtype == DType::boolean;
  return value.type().kind() == Kind::tensor && rare ? cast(value, DType::f64) : as_packed(value);
}

/// `kind` is what `reduce_along` calls it, unless it has the parameter `norm`.
auto lower_reduction(std::string kind = {}) {
  return [kind = std::move(kind)](const Operation& operation, std::span<const Value> inputs) -> std::optional<Value> {
    const Params& params = operation.params;
    // A graph of Skerry 0.1 may reduce each single number, so only the lists of newer ops are refused.
    const Op& source = *primitive(inputs[0]).node().operation.op;
    if (params.has("axis") || qualified_name(source) != source.name) tensors::refuse_list_of_numbers(inputs[0].type());
    if (!params.has("axis")) return converted(operation, inputs, as_reducible);
    return tensors::reduce_along(inputs[0], params.has("norm") ? params.text("norm") : kind, params.numbers("axis"));
  };
}

void define_reduction(std::string name, std::string doc, std::function<Type(const Operation&)> infer,
                      decltype(Op::lower) lower, double tolerance = 0, std::vector<Param> params = {}) {
  define_op({.name = std::move(name),
             .doc = std::move(doc),
             .ports = {{.doc = "An image or a tensor."}},
             .params = std::move(params),
             .infer = std::move(infer),
             .lower = std::move(lower),
             .tolerance = tolerance});
}

auto one_number(DType dtype) {
  return [dtype](const Operation& operation) {
    reduced_input(operation);
    return Type::tensor(dtype, {});
  };
}

Param norm_param(std::string doc, std::vector<std::string> choices) {
  return {
      .name = "norm", .kind = ParamKind::text, .doc = std::move(doc), .fallback = "l2", .choices = std::move(choices)};
}

const bool reductions_defined = [] {
  // The backends add in different orders.
  constexpr double sum_order = 1e-9;
  const std::string each =
      ". Gives an f64 for each channel of an image, or one for a tensor, which is 0 if it has no elements.";
  const std::string floats = " Sums of floats are taken in f64, and the backends agree within its rounding.";
  const Param axis{.name = "axis",
                   .kind = ParamKind::integers,
                   .doc =
                       "Reduces only along this axis, or these, as NumPy does. The result is a tensor without them, "
                       "and floats keep their type.",
                   .optional = true,
                   .min = -8,
                   .max = 7};
  const auto define = [&](const std::string& kind, std::string doc, double tolerance) {
    define_reduction("reduce_" + kind, std::move(doc), per_channel_type, lower_reduction(kind), tolerance, {axis});
  };
  define("sum", "The sum of the elements" + each + floats, sum_order);
  define("mean", "The mean of the elements" + each + floats, sum_order);
  define("min", "The minimum of the elements" + each, 0);
  define("max", "The maximum of the elements" + each, 0);
  define_reduction("reduce_norm", "The L1, L2 or infinity norm over all channels, as one f64." + floats,
                   one_number(DType::f64), lower_reduction(), sum_order,
                   {norm_param("L1, L2 (Euclidean), or the maximum absolute value.", {"l1", "l2", "inf"}), axis});
  define_reduction("count_non_zero", "Counts the non-zero elements over all channels, as one i32.",
                   one_number(DType::i32), lower_reduction());
  define_op(
      {.name = "histogram",
       .doc = "A histogram with bins of equal width. Gives i32 counts, of shape bins for one channel, and otherwise "
              "channels x bins.",
       .ports = {{.doc = "An image of u8, u16 or f32."}},
       .params =
           {{.name = "bins",
             .kind = ParamKind::integer,
             .doc = "The number of bins.",
             .fallback = 256,
             .min = 1,
             .max = 65536},
            {.name = "low", .doc = "The inclusive lower end of the range.", .fallback = 0, .min = -1e9, .max = 1e9},
            {.name = "high", .doc = "The exclusive upper end of the range.", .fallback = 256, .min = -1e9, .max = 1e9}},
       .infer = histogram_type,
       .lower = lower_to_pixels});
  return true;
}();

const bool normalizers_defined = [] {
  const Port gray{.doc = "A gray u8 image."};
  define_op({.name = "equalize_hist",
             .doc = "Histogram equalisation, which raises the contrast of a gray image.",
             .ports = {gray},
             .lower = [](const Operation&, std::span<const Value> in) {
               return lut(in[0], step("equalizing_table", {gray_histogram(in[0])}));
             }});
  define_op({.name = "otsu",
             .doc = "Computes the threshold of Otsu's method, as one f64, for use with threshold.",
             .ports = {gray},
             .lower = [](const Operation&, std::span<const Value> in) {
               return step("otsu_level", {gray_histogram(in[0])});
             }});
  const Param alpha{.name = "alpha", .doc = "The target norm, or for min_max one end of the range.", .fallback = 1};
  const Param beta{.name = "beta", .doc = "For min_max, the other end of the range.", .fallback = 0};
  define_op(
      {.name = "normalize",
       .doc = "Normalises to a given norm or range, over all channels together. It rounds as cast does.",
       .ports = {{.doc = "An image or a tensor."}},
       .params = {norm_param("As in reduce_norm, or min_max to stretch to a range.", {"l1", "l2", "inf", "min_max"}),
                  alpha, beta, dtype_param()},
       .lower = lower_normalize});

  const auto gives = [](DType dtype, const Shape& shape) {
    return [type = Type::tensor(dtype, shape)](const Operation&) { return type; };
  };
  define_op({.name = "equalizing_table",
             .doc = "The lookup table that flattens a histogram.",
             .infer = gives(DType::u8, {256}),
             .internal = true});
  define_op(
      {.name = "otsu_level", .doc = "Otsu's level for a histogram.", .infer = gives(DType::f64, {}), .internal = true});
  define_op({.name = "normalizing_terms",
             .doc = "The scale and offset for normalize, from a norm, or from the least and the greatest values.",
             .ports = {{.max = 2}},
             .params = {alpha, beta, {.name = "single", .kind = ParamKind::flag, .doc = "Rounds the terms to f32."}},
             .infer = gives(DType::f64, {2}),
             .internal = true});
  define_op({.name = "rescale",
             .doc = "A cast whose scale and offset are its second input.",
             .ports = {{.min = 2, .max = 2}},
             .params = {{.name = "dtype", .kind = ParamKind::text, .doc = "The result's element type."}},
             .infer = rescaled_type,
             .internal = true,
             .geometry = Geometry::kept,
             .tolerance = 1e-6});
  return true;
}();

}  // namespace

Value reduce_sum(const Value& a) { return step("reduce_sum", {a}); }
Value reduce_mean(const Value& a) { return step("reduce_mean", {a}); }
Value reduce_min(const Value& a) { return step("reduce_min", {a}); }
Value reduce_max(const Value& a) { return step("reduce_max", {a}); }
Value reduce_norm(const Value& a, const std::string& norm) { return step("reduce_norm", {a}, {{"norm", norm}}); }
Value count_non_zero(const Value& a) { return step("count_non_zero", {a}); }

Value histogram(const Value& image, const HistogramOptions& options) {
  return step("histogram", {image}, {{"bins", options.bins}, {"low", options.low}, {"high", options.high}});
}

Value normalize(const Value& a, const NormalizeOptions& options) {
  return step("normalize", {a},
              {{"norm", options.norm}, {"alpha", options.alpha}, {"beta", options.beta}, {"dtype", options.dtype}});
}
Value equalize_hist(const Value& gray) { return step("equalize_hist", {gray}); }
Value otsu(const Value& gray) { return step("otsu", {gray}); }

}  // namespace skerry
