#include "core/fail.hpp"
#include "core/selections.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry {
namespace {

Type channel_type(const Operation& operation) {
  const Type& image = image_input(operation);
  expect_pixel_dtype(image);
  if (const int channel = operation.params.integer("channel"); channel >= image.format().channels)
    refuse("there is no channel {}; this image's are 0 to {}", channel, image.format().channels - 1);
  return Type::image(PixelFormat::of(Color::gray, image.dtype()), image.size());
}

std::optional<Value> lower_split(const Operation& operation, std::span<const Value> inputs) {
  if (auto packed = lower_to_pixels(operation, inputs)) return packed;
  const int channels = image_input(operation).format().channels;
  std::vector<Argument> fields;
  fields.reserve(channels);
  for (int channel = 0; channel < channels; ++channel)
    fields.emplace_back("in." + std::to_string(channel), extract_channel(inputs[0], channel));
  return step("record", std::move(fields));
}

Type merged_type(const Operation& operation) {
  const DType dtype = image_input(operation).dtype();
  int channels = 0;
  for (std::size_t i = 0; i < operation.inputs.size(); ++i) {
    const Type& image = image_input(operation, i);
    expect_pixel_dtype(image);
    if (image.dtype() != dtype) refuse("the element types differ; cast the images to one");
    channels += image.format().channels;
  }
  if (channels > 4) refuse("the images have {} channels together, and an image holds at most 4", channels);
  constexpr std::array usual{Color::gray, Color::plain, Color::bgr, Color::bgra};
  const Color color = operation.params.has("color") ? parse_color(operation.params.text("color")) : usual[channels - 1];
  const PixelFormat format =
      color == Color::plain ? PixelFormat::plain(channels, dtype) : PixelFormat::of(color, dtype);
  if (format.channels != channels)
    refuse("{} has {} channels, but the images have {} together", to_string(color), format.channels, channels);
  return Type::image(format, common_size(operation));
}

const bool defined = [] {
  const Op& extract = define_op(
      {.name = "extract_channel",
       .doc = "Extracts one channel, as a gray image.",
       .ports = {{.doc = "An image."}},
       .params =
           {{.name = "channel", .kind = ParamKind::integer, .doc = "The channel's index, from 0.", .min = 0, .max = 3}},
       .infer = channel_type,
       .lower = lower_to_pixels,
       .geometry = Geometry::kept,
       .footprint = reads_own_pixel});
  add_selection(extract, {[](const Operation&, const Footprint& footprint) { return footprint.per_channel; }});
  define_op({.name = "split",
             .doc = "Splits an image into its channels: gray images in the fields 0, 1 and so on.",
             .ports = {{.doc = "An image."}},
             .lower = lower_split});
  define_op({.name = "merge",
             .doc = "Merges the channels of several images into one image.",
             .ports = {{.doc = "Images of one size and element type.", .max = 4}},
             .params = {{.name = "color",
                         .kind = ParamKind::text,
                         .doc = "The result's colour space. The default is bgr for three channels, and bgra for four.",
                         .optional = true,
                         .choices = {"gray", "bgr", "rgb", "bgra", "rgba", "hsv", "lab", "yuv", "plain"}}},
             .infer = merged_type,
             .lower = lower_all_to_pixels,
             .geometry = Geometry::kept,
             .footprint = reads_own_pixel});
  return true;
}();

}  // namespace

Value split(const Value& image) { return step("split", {image}); }
Value extract_channel(const Value& image, int channel) {
  return step("extract_channel", {image}, {{"channel", channel}});
}
Value merge(const std::vector<Value>& images, std::optional<Color> color) {
  return step("merge", {images.begin(), images.end()}, {{"color", color}});
}

}  // namespace skerry
