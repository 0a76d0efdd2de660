// Pictures from tensors and from maps of classes or measurements.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skerry/ops/drawing.hpp"

namespace SKERRY_API skerry {

// These are templates only so that a program's own function of the same name wins.

struct ToImageOptions {
  /// The order of the tensor's channels. Three or four channels need it.
  std::optional<Color> color;
  /// "nchw" or "nhwc". The default follows from the shape.
  std::optional<std::string> layout;
  /// A pixel is element * scale + offset. By default, floats from 0 to 1 fill the range of u8 or u16.
  std::vector<double> scale;
  std::vector<double> offset{0};
  DType dtype = DType::u8;
};

/// A gray, BGR or BGRA image from a tensor, with or without its batch and channel axes.
template <class = void>
Value to_image(Value tensor, const ToImageOptions& options = {}) {
  Params params{
      {"color", options.color}, {"layout", options.layout}, {"offset", options.offset}, {"dtype", options.dtype}};
  if (!options.scale.empty()) params.set("scale", options.scale);
  return step("skerry:to_image", {tensor}, params);
}

/// The class of each of the frame's pixels, as an i32 image, from a model's class numbers or scores.
template <class = void>
Value to_class_map(Value output, const std::optional<std::string>& layout = {}) {
  return step("skerry:to_class_map", {output}, {{"layout", layout}});
}

/// Regions that were found in a picture of a model's `output`, in the pixels of the frame.
template <class = void>
Value to_frame(Value regions, Value output, const std::optional<std::string>& layout = {}) {
  return step("skerry:to_frame", {regions, {"output", output}}, {{"layout", layout}});
}

/// A colour for each class number. The default palette is PASCAL VOC's.
template <class = void>
Value apply_palette(Value classes, const std::vector<Rgb>& colors = {}) {
  std::vector<double> numbers;
  for (const Rgb& color : colors) numbers.insert(numbers.end(), color.begin(), color.end());
  Params params;
  if (!colors.empty()) params.set("colors", Tensor::of(DType::f64, {std::ssize(colors), 3}, numbers));
  return step("skerry:apply_palette", {classes}, params);
}

struct ColorMapOptions {
  std::string map = "turbo";
  /// The values at the two ends of the map. The default is 0 and 255 for u8, and otherwise each picture's extremes.
  std::vector<double> range;
};

/// False colours for a picture of one channel, such as depth.
template <class = void>
Value apply_color_map(Value values, const ColorMapOptions& options = {}) {
  Params params{{"map", options.map}};
  if (!options.range.empty()) params.set("range", options.range);
  return step("skerry:apply_color_map", {values}, params);
}

struct DrawTextOptions {
  /// The top left corner. A negative number counts from the right or the bottom.
  Point at;
  /// The height of a capital, in pixels. The default grows with the picture.
  std::optional<int> height;
  /// That of the box behind the text.
  Rgb color{0, 0, 0};
  /// Draws the text below each of these, with its own entry of each list among the values.
  std::optional<Value> regions;
};

/// An 8-bit colour copy of the picture with `text`, in which each `{}` stands for the next of `values`.
template <class = void>
Value draw_text(Value image, const std::string& text, const std::vector<Value>& values = {},
                const DrawTextOptions& options = {}) {
  std::vector<Argument> arguments{image};
  for (const Value& value : values) arguments.emplace_back("values", value);
  if (options.regions) arguments.emplace_back("regions", *options.regions);
  return step("skerry:draw_text", std::move(arguments),
              {{"text", text},
               {"at", std::vector<double>{options.at.x, options.at.y}},
               {"height", options.height},
               {"color", std::vector<double>(options.color.begin(), options.color.end())}});
}

/// The image with each of `pictures` over its region. The image is `scale` times as large as the regions' frame.
template <class = void>
Value paste(Value image, Value pictures, Value regions, double scale = 1) {
  return step("skerry:paste", {image, {"pictures", pictures}, {"regions", regions}}, {{"scale", scale}});
}

/// Resizes an image to the size of another.
template <class = void>
Value resize_like(Value image, Value like, const std::string& interpolation = "linear") {
  return step("resize", {image, {"like", like}}, {{"interpolation", interpolation}});
}

}
