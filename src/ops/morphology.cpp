#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/filters.hpp"
#include "ops/image_rules.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry {
namespace {

std::vector<Param> morphology_params() {
  Param border = border_param("constant");
  border.doc = "The border mode, as in OpenCV. With `constant`, pixels outside the image are ignored.";
  return {{.name = "size",
           .kind = ParamKind::size,
           .doc = "The size of the structuring element.",
           .fallback = Size{3, 3},
           .min = 1,
           .max = max_window},
          {.name = "shape",
           .kind = ParamKind::text,
           .doc = "The shape of the structuring element.",
           .fallback = "rect",
           .choices = {"rect", "cross", "ellipse"}},
          {.name = "iterations",
           .kind = ParamKind::integer,
           .doc = "How many times to apply it.",
           .fallback = 1,
           .min = 1,
           .max = 255},
          border};
}

/// Each iteration is compiled by itself, in a time that grows with the element's side. This is about a second.
bool fuses_quickly(Size size, int iterations) { return iterations * (std::max(size.width, size.height) + 4) <= 128; }

/// The kernels of `erode` and `dilate` see a single iteration.
std::optional<Value> lower_iterations(const Operation& operation, std::span<const Value> inputs) {
  if (auto packed = lower_to_pixels(operation, inputs)) return packed;
  const int iterations = operation.params.integer("iterations");
  if (iterations == 1) return std::nullopt;
  const std::string name = qualified_name(*operation.op);
  Params once = Params(operation.params).set("iterations", 1);
  const Size size = once.size("size");
  const Size grown{((size.width - 1) * iterations) + 1, ((size.height - 1) * iterations) + 1};
  if (once.text("shape") == "rect" && size.width % 2 == 1 && size.height % 2 == 1 &&
      std::max(grown.width, grown.height) <= max_window)
    return step(name, {inputs[0]}, once.set("size", grown));
  // The first is always the op itself, so that a pin to `halide` has something to hold.
  Value result = step(name, {inputs[0]}, once);
  if (iterations > 2 && !fuses_quickly(size, iterations))
    return step("skerry:repeat_morphology", {result}, once.set("iterations", iterations - 1).set("operation", name));
  for (int i = 1; i < iterations; ++i) result = step(name, {result}, once);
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

Footprint footprint_of(const Operation& operation) {
  const Size size = operation.params.size("size");
  const int iterations = operation.params.integer("iterations");
  return window_footprint({size.width * iterations, size.height * iterations});
}

const bool defined = [] {
  const Port image{.doc = "An image of u8, u16, i16 or f32."};
  const auto define_basic = [&](std::string name, std::string doc) {
    define_op({.name = std::move(name),
               .doc = std::move(doc),
               .ports = {image},
               .params = morphology_params(),
               .infer = filtered_type,
               .lower = lower_iterations,
               .geometry = Geometry::kept,
               .footprint = footprint_of});
  };
  define_basic("erode", "Morphological erosion: the minimum under a structuring element.");
  define_basic("dilate", "Morphological dilation: the maximum under a structuring element.");

  std::vector<Param> repeated = morphology_params();
  repeated.push_back({.name = "operation", .kind = ParamKind::text, .choices = {"erode", "dilate"}});
  define_shadowable_op({.name = "repeat_morphology",
                        .doc = "Erodes or dilates in a loop, where the iterations are too many to spell out.",
                        .params = std::move(repeated),
                        .infer = filtered_type,
                        .internal = true,
                        .geometry = Geometry::kept});

  std::vector<Param> params = morphology_params();
  params.insert(params.begin(),
                {.name = "operation",
                 .kind = ParamKind::text,
                 .doc = "`open` erodes and then dilates, and `close` the reverse. `gradient` is dilation minus "
                        "erosion, `top_hat` the image minus its opening, and `black_hat` its closing minus the image.",
                 .choices = {"open", "close", "gradient", "top_hat", "black_hat"}});
  define_op({"morphology_ex",
             "Morphological opening, closing, gradient, top hat or black hat.",
             {image},
             params,
             {},
             lower_compound});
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
