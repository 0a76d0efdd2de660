// Ops that make a picture to look at: of a tensor, of class numbers, or of measurements.
#include <algorithm>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

/// A tensor's last three axes. A missing one has length 1.
struct LastAxes {
  explicit LastAxes(const Type& type) {
    if (type.kind() == Kind::record) refuse("it takes one tensor; pick one as STEP.NAME");
    if (type.kind() != Kind::tensor) refuse("it takes a tensor; to change an image, use cast or convert_color");
    const Shape& shape = type.shape();
    if (shape.size() < 2) refuse("a picture needs rows and columns; reshape the tensor first");
    for (std::size_t axis = 0; axis + 3 < shape.size(); ++axis)
      if (shape[axis] != 1 && shape[axis] != any_size)
        refuse("it holds {} pictures; make a list of them with split_batch", shape[axis]);
    has_channels = shape.size() > 2;
    first = has_channels ? shape[shape.size() - 3] : 1;
    middle = shape[shape.size() - 2];
    last = shape[shape.size() - 1];
  }

  bool has_channels = false;
  std::int64_t first = 1;
  std::int64_t middle = 1;
  std::int64_t last = 1;
};

int channels_of(const Params& params) {
  return params.has("color") ? PixelFormat::of(parse_color(params.text("color"))).channels : 1;
}

std::string layout_of(const LastAxes& axes, int channels) {
  const bool planes = axes.first == channels;
  const bool interleaved = axes.has_channels && axes.last == channels;
  if (planes && interleaved && channels > 1)
    refuse("its first and its last axis could both be the channels; set 'layout' to nchw or nhwc");
  if (planes || interleaved) return planes ? "nchw" : "nhwc";
  if (axes.first == any_size && axes.last == any_size)
    refuse("its shape does not tell which axis has the channels; set 'layout' to nchw or nhwc");
  // Neither fits, so this only decides which length the message names.
  return axes.last != any_size && axes.last <= 4 && axes.has_channels ? "nhwc" : "nchw";
}

Type image_type(const Operation& operation) {
  const Params& params = operation.params;
  const LastAxes axes(operation.inputs[0]);
  const int channels = channels_of(params);
  const bool interleaved = axes.has_channels && params.text("layout") == "nhwc";
  const std::int64_t found = interleaved ? axes.last : axes.first;
  if (found != any_size && found != channels) {
    if (found != 1 && found != 3 && found != 4)
      refuse("read as {}, it has {} channels, and a picture 1, 3 or 4; pick some by indexing, or use to_class_map",
             params.text("layout"), found);
    refuse("it has {}; set 'color' to {}", found == 1 ? "one channel" : fmt::format("{} channels", found),
           found == 1 ? "gray" : fmt::format("their order, rgb{0} or bgr{0}", found == 4 ? "a" : ""));
  }
  if (params.has("scale")) per_channel(params.numbers("scale"), channels, "scale");
  per_channel(params.numbers("offset"), channels, "offset");

  const auto side = [](std::int64_t length) {
    if (length == 0) refuse("a picture needs at least one pixel");
    return static_cast<int>(std::min<std::int64_t>(length, 1 << 30));
  };
  const Size size = interleaved ? Size{side(axes.middle), side(axes.first)} : Size{side(axes.last), side(axes.middle)};
  const Color color = channels == 1 ? Color::gray : channels == 3 ? Color::bgr : Color::bgra;
  return Type::image(PixelFormat::of(color, params.dtype("dtype")), within_limits(size));
}

/// The layout is settled once, so that it cannot change with a size that is known only at the run.
std::optional<Value> lower_to_image(const Operation& operation, std::span<const Value> inputs) {
  if (operation.params.has("layout")) return std::nullopt;
  const std::string layout = layout_of(LastAxes(operation.inputs[0]), channels_of(operation.params));
  return step("skerry:to_image", {inputs[0]}, Params(operation.params).set("layout", layout));
}

const Op& to_image_op = define_shadowable_op({
    .name = "to_image",
    .doc = "Converts a tensor, such as a model's output, to a gray, BGR or BGRA image. It undoes the layout, the "
           "channel order and the normalisation. Integers are rounded and saturated.",
    .ports = {{.doc = "A tensor of HxW, CxHxW or HxWxC, with or without a batch axis of 1."}},
    .params = {{.name = "color",
                .kind = ParamKind::text,
                .doc = "The order of the tensor's channels. Three or four channels need it.",
                .optional = true,
                .choices = {"gray", "rgb", "bgr", "rgba", "bgra"}},
               {.name = "layout",
                .kind = ParamKind::text,
                .doc = "The order of the axes. By default, the axis that has the length of `color` is the channels.",
                .optional = true,
                .choices = {"nchw", "nhwc"}},
               {.name = "scale",
                .kind = ParamKind::numbers,
                .doc = "Each pixel is element * scale + offset. The default takes floats and booleans from 0..1 to the "
                       "range of u8 or u16, and is otherwise 1.",
                .optional = true},
               {.name = "offset",
                .kind = ParamKind::numbers,
                .doc = "Like `scale`, one number, or one for each channel in the order of `color`.",
                .fallback = std::vector<double>{0}},
               {.name = "dtype",
                .kind = ParamKind::text,
                .doc = "The image's element type.",
                .fallback = DType::u8,
                .choices = {"u8", "u16", "i16", "i32", "f32"}}},
    .infer = image_type,
    .lower = lower_to_image,
});

/// A tensor of one channel becomes an image of the same numbers.
std::optional<Value> lower_to_numbers(const Operation& operation, std::span<const Value> inputs, DType dtype) {
  return converted(operation, inputs, [&](const Value& value) {
    if (value.type().kind() != Kind::tensor) return value;
    const DType own = value.type().dtype();
    return step("skerry:to_image", {value}, {{"scale", 1}, {"dtype", own == DType::u8 ? own : dtype}});
  });
}

Type colored_type(const Operation& operation) {
  const Type& image = image_input(operation);
  expect_pixel_dtype(image);
  if (image.format().channels != 1) refuse("it takes one channel; use extract_channel, or convert_color to gray");
  return Type::image(PixelFormat::of(Color::bgr), image.size());
}

Type infer_palette(const Operation& operation) {
  if (operation.params.has("colors")) {
    const Tensor& colors = operation.params.tensor("colors");
    const auto is_level = [](double level) { return level >= 0 && level <= 255; };
    if (colors.shape().size() != 2 || colors.shape()[0] == 0 || colors.shape()[1] != 3 ||
        !std::ranges::all_of(colors.numbers(), is_level))
      refuse("'colors' takes rows of red, green and blue from 0 to 255, as in [[0, 0, 0], [255, 200, 0]]");
  }
  return colored_type(operation);
}

const Op& apply_palette_op = define_shadowable_op({
    .name = "apply_palette",
    .doc = "Colours a map of class numbers, or of component labels. Gives a BGR image, in which negative numbers are "
           "black.",
    .ports = {{.doc = "An image or a tensor of one channel, such as to_class_map gives."}},
    .params = {{.name = "colors",
                .kind = ParamKind::tensor,
                .doc = "Rows of red, green and blue for the classes from 0, which repeat if there are too few. The "
                       "default is PASCAL VOC's palette, in which 0 is black.",
                .optional = true}},
    .infer = infer_palette,
    .lower = [](const Operation& operation,
                std::span<const Value> inputs) { return lower_to_numbers(operation, inputs, DType::i32); },
    .geometry = Geometry::kept,
});

Type infer_color_map(const Operation& operation) {
  if (operation.params.has("range")) {
    const std::vector<double>& range = operation.params.numbers("range");
    if (range.size() != 2 || range[0] == range[1]) refuse("'range' takes two different numbers, as in [0, 10]");
  }
  return colored_type(operation);
}

const Op& apply_color_map_op = define_shadowable_op({
    .name = "apply_color_map",
    .doc = "Shows one channel, such as depth or a heat map, in false colours, as OpenCV's applyColorMap does. Gives a "
           "BGR image, in which NaN is black.",
    .ports = {{.doc = "An image or a tensor of one channel."}},
    .params = {{.name = "map",
                .kind = ParamKind::text,
                .doc = "The colour map.",
                .fallback = "turbo",
                .choices = {"turbo", "viridis", "inferno", "magma", "plasma", "cividis", "twilight", "jet", "hot"}},
               {.name = "range",
                .kind = ParamKind::numbers,
                .doc = "The values at the map's two ends. The default is [0, 255] for u8, and otherwise each "
                       "picture's least and greatest finite value.",
                .optional = true}},
    .infer = infer_color_map,
    .lower = [](const Operation& operation,
                std::span<const Value> inputs) { return lower_to_numbers(operation, inputs, DType::f32); },
    .geometry = Geometry::kept,
});

}
}
