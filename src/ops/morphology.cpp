#include "ops/conversions.hpp"
#include "ops/filters.hpp"
#include "ops/image_rules.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry {
namespace {

std::vector<Param> morphology_params() {
  Param border = border_param("constant");
  border.doc = "What lies outside the picture, as in OpenCV. Here constant leaves it out.";
  return {{.name = "size",
           .kind = ParamKind::size,
           .doc = "The window.",
           .fallback = Size{3, 3},
           .min = 1,
           .max = max_window},
          {.name = "shape",
           .kind = ParamKind::text,
           .doc = "The part of the window that counts.",
           .fallback = "rect",
           .choices = {"rect", "cross", "ellipse"}},
          {.name = "iterations", .kind = ParamKind::integer, .doc = "How often.", .fallback = 1, .min = 1, .max = 255},
          border};
}

/// Kernels see a single iteration.
std::optional<Value> lower_iterations(const Operation& operation, std::span<const Value> inputs) {
  if (auto packed = lower_to_pixels(operation, inputs)) return packed;
  int iterations = operation.params.integer("iterations");
  if (iterations == 1) return std::nullopt;
  Params once = operation.params;
  once.set("iterations", 1);
  const Size size = once.size("size");
  const Size grown{((size.width - 1) * iterations) + 1, ((size.height - 1) * iterations) + 1};
  if (once.text("shape") == "rect" && size.width % 2 == 1 && size.height % 2 == 1 &&
      std::max(grown.width, grown.height) <= max_window) {
    once.set("size", grown);
    iterations = 1;
  }
  Value result = inputs[0];
  for (int i = 0; i < iterations; ++i) result = step(operation.op->name, {result}, once);
  return result;
}

std::optional<Value> lower_compound(const Operation& operation, std::span<const Value> inputs) {
  if (auto packed = lower_to_pixels(operation, inputs)) return packed;
  const std::string& name = operation.params.text("operation");
  const Params params = Params(operation.params).set("operation", {});
  const auto eroded = [&](const Value& image) { return step("erode", {image}, params); };
  const auto dilated = [&](const Value& image) { return step("dilate", {image}, params); };
  const Value& image = inputs[0];
  if (name == "open") return dilated(eroded(image));
  if (name == "close") return eroded(dilated(image));
  if (name == "gradient") return dilated(image) - eroded(image);
  return name == "top_hat" ? image - dilated(eroded(image)) : eroded(dilated(image)) - image;
}

const bool defined = [] {
  const Port image{.doc = "An image of u8, u16, i16 or f32."};
  define_op({"erode", "The least value in a window.", {image}, morphology_params(), filtered_type, lower_iterations});
  define_op(
      {"dilate", "The greatest value in a window.", {image}, morphology_params(), filtered_type, lower_iterations});
  std::vector<Param> params = morphology_params();
  params.insert(params.begin(),
                {.name = "operation",
                 .kind = ParamKind::text,
                 .doc = "Erode, then dilate; dilate, then erode; the dilated less the eroded; the image "
                        "less its opening; or its closing less the image.",
                 .choices = {"open", "close", "gradient", "top_hat", "black_hat"}});
  define_op({"morphology_ex", "A compound of erode and dilate.", {image}, params, {}, lower_compound});
  return true;
}();

Params params_of(const MorphologyOptions& options) {
  return {{"size", options.size.size},
          {"shape", options.shape},
          {"iterations", options.iterations},
          {"border", options.border}};
}

}  // namespace

Value erode(const Value& image, const MorphologyOptions& options) { return step("erode", {image}, params_of(options)); }
Value dilate(const Value& image, const MorphologyOptions& options) {
  return step("dilate", {image}, params_of(options));
}
Value morphology_ex(const Value& image, const std::string& operation, const MorphologyOptions& options) {
  return step("morphology_ex", {image}, params_of(options).set("operation", operation));
}

}  // namespace skerry
