#include "ops/to_tensor.hpp"

#include "core/explanations.hpp"
#include "core/fail.hpp"
#include "core/image_uses.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "ops/sampling.hpp"
#include "skerry/ops/sampling.hpp"

namespace skerry {
namespace {

std::vector<Port> sampling_ports() {
  return {{.doc = "An image in any pixel format."},
          {.name = "region", .doc = "The part to sample, or a list of parts. The default is all of it.", .min = 0}};
}

const Type& sampled_image(const Operation& operation) {
  const Type& image = image_input(operation);
  expect_pixel_dtype(image);
  within_limits(image.size());
  if (operation.inputs.size() > 1) expect_region(operation, 1);
  return image;
}

/// The step on the image and regions that its crops came from, so that no pixel is resampled twice.
std::optional<Value> through_crops(const Operation& operation, std::span<const Value> inputs) {
  const Node& source = inputs[0].node();
  if (inputs.size() > 1 || !is_crop_each(source)) return std::nullopt;
  return step("to_tensor", {source.inputs[0], {"region", source.inputs[1]}}, operation.params);
}

std::optional<Value> lower_sampled(const Operation& operation, std::span<const Value> inputs) {
  return converted(operation, inputs, as_picture, as_regions);
}

std::optional<Value> lower_to_tensor(const Operation& operation, std::span<const Value> inputs) {
  if (auto ready = lower_sampled(operation, inputs)) return ready;
  const Color color = sampled_image(operation).format().color;
  if (color == Color::hsv || color == Color::lab || color == Color::yuv)
    return converted(operation, inputs,
                     [](const Value& image) { return step("convert_color", {image}, {{"to", Color::bgr}}); });
  if (operation.params.has("size")) return through_crops(operation, inputs);
  if (inputs.size() > 1) return step("to_tensor", {crop_each(inputs[0], inputs[1])}, operation.params);
  return std::nullopt;
}

Type tensor_type(const Operation& operation) {
  const Type& image = sampled_image(operation);
  if (image.format().channels == 2) refuse("an image of two channels has no colour; split it and take one of them");
  const Sampling sampling(operation.params);
  const auto [width, height] = sampling.size_for({image.size(), image.pixel_aspect()}, nullptr);
  const int channels = sampling.channels();
  return Type::tensor(sampling.dtype,
                      sampling.channels_last ? Shape{1, height, width, channels} : Shape{1, channels, height, width});
}

Type crop_type(const Operation& operation) {
  const PixelFormat& format = sampled_image(operation).format();
  return Type::image(format.planar() ? PixelFormat::of(Color::bgr) : format,
                     operation.params.has("size") ? operation.params.size("size") : Size());
}

ParamValue unless_empty(const std::vector<double>& numbers) { return numbers.empty() ? ParamValue() : numbers; }

const Op& to_tensor_op = define_op({
    .name = "to_tensor",
    .doc = "Preprocesses an image, or a region of it, for a model: resizes, converts colour and normalises. Gives a "
           "tensor with a batch axis of 1. On packed u8 pixels it resizes as Pillow does in the antialiased modes, "
           "and within one level of OpenCV in the others. YUV is converted to 0..255 whatever its bit depth.",
    .ports = sampling_ports(),
    .params = to_tensor_params(),
    .infer = tensor_type,
    .lower = lower_to_tensor,
    .tolerance = one_level_of_u8,
});

[[maybe_unused]] const bool explained = add_explanation(to_tensor_op, describe_channels);

ScaledSize scaled_for_tensor(const Operation& operation) {
  if (operation.inputs.size() > 1 || !operation.params.has("size")) return nullptr;
  return [sampling = Sampling(operation.params)](Size picture) { return sampling.place({picture}, nullptr).size; };
}

[[maybe_unused]] const bool resamples = add_resampler(to_tensor_op, scaled_for_tensor);

const Op& locate_op = define_op({
    .name = "locate",
    .doc = "The region that to_tensor's whole tensor covers in the frame, padding included.",
    .ports = sampling_ports(),
    .params = to_tensor_params(),
    .infer =
        [](const Operation& operation) {
          tensor_type(operation);
          return Type::region();
        },
    .internal = true,
});

[[maybe_unused]] const bool image_gives_size = add_size_port(locate_op, "in");

const Op& locate_within_op = define_op({
    .name = "locate_within",
    .doc = "A place in a crop, as a place in the frame that the crop is from.",
    .ports = {{.doc = "What locate gives."}, {.name = "crop"}, {.name = "region", .doc = "Where the crop is from."}},
    .infer = [](const Operation&) { return Type::region(); },
    .internal = true,
});

const Op& crop_each_op = define_op({
    .name = "crop_each",
    .doc = "Crops each region out of an image, upright and at the region's own size, with bilinear sampling. A model, "
           "to_tensor, or a resize to a `size` that reads the crops samples the frame directly, so that no pixel is "
           "resampled twice.",
    .ports = {{.doc = "An image."},
              {.name = "regions",
               .doc = "The regions to crop. Outside the image, the border is replicated.",
               .entries = Entries::kept}},
    .infer = crop_type,
    .lower = lower_sampled,
    .sized_by_data = true,
    .geometry = Geometry::cropped,
});

const Op& sample_each_op = define_op({
    .name = "sample_each",
    .doc = "crop_each and resize in one step.",
    .ports = {{}, {.name = "regions"}},
    .params = {{.name = "size", .kind = ParamKind::size},
               {.name = "interpolation", .kind = ParamKind::text, .choices = interpolation_names()}},
    .infer = crop_type,
    .internal = true,
    .geometry = Geometry::cropped,
    .tolerance = one_level_of_u8,
});

}

bool is_to_tensor(const Node& node) { return node.operation.op == &to_tensor_op; }
bool is_crop_each(const Node& node) { return node.operation.op == &crop_each_op; }

Params TensorOptions::params() const {
  Params params;
  params.set("size", size).set("color", color).set("preset", preset).set("fit", fit).set("anchor", anchor);
  params.set("pad", unless_empty(pad)).set("keep", keep).set("interpolation", interpolation);
  params.set("scale", unless_empty(scale)).set("mean", unless_empty(mean)).set("std", unless_empty(std));
  params.set("layout", layout).set("dtype", dtype);
  params.set("max_side", max_side).set("min_side", min_side).set("multiple", multiple);
  params.set("height", height).set("width", unless_empty(width)).set("warp", warp);
  return params;
}

Value to_tensor(const Value& image, const TensorOptions& options) {
  return step("to_tensor", {image}, options.params());
}

Value to_tensor(const Value& image, const Value& regions, const TensorOptions& options) {
  return step("to_tensor", {image, {"region", regions}}, options.params());
}

Value crop_each(const Value& image, const Value& regions) { return step("crop_each", {image, {"regions", regions}}); }

}
