#include "ops/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/pixel_aspect.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

using Numbers = std::vector<double>;

Param choice(std::string name, std::string doc, std::vector<std::string> choices) {
  return {std::move(name), ParamKind::text, std::move(doc), {}, true, std::move(choices)};
}

Param numbers(std::string name, std::string doc) {
  return {std::move(name), ParamKind::numbers, std::move(doc), {}, true};
}

Param length(std::string name, std::string doc, ParamKind kind = ParamKind::integer) {
  return {std::move(name), kind, std::move(doc), {}, true, {}, 1, max_side};
}

/// The defaults of the keys that are left out. They are static, since kernels ask for them at each call.
const Params& defaults_for(const Params& given) {
  static const Params plain{{"fit", "stretch"},   {"anchor", "center"},        {"pad", Numbers{0}},
                            {"keep", 1},          {"scale", Numbers{1}},       {"mean", Numbers{0}},
                            {"std", Numbers{1}},  {"interpolation", "linear"}, {"layout", "nchw"},
                            {"dtype", DType::f32}};
  static const Params unit_rgb = Params(plain).set("color", Color::rgb).set("scale", Numbers{1.0 / 255});
  static const Params ultralytics = Params(unit_rgb).set("fit", "letterbox").set("pad", Numbers{114});
  static const Params imagenet = Params(unit_rgb)
                                     .set("fit", "center_crop")
                                     .set("keep", 0.875)
                                     .set("interpolation", "linear_antialias")
                                     .set("mean", Numbers{0.485, 0.456, 0.406})
                                     .set("std", Numbers{0.229, 0.224, 0.225});
  if (!given.has("preset")) return plain;
  return given.text("preset") == "ultralytics" ? ultralytics : imagenet;
}

/// Python's `round`, which the training code of most models uses: halves go to the even side.
int rounded(double value) { return static_cast<int>(std::nearbyint(value)); }

int whole_side(double length) { return rounded(std::fmax(1, std::fmin(length, 1 << 30))); }

/// The width of a picture that is scaled to `height`, rounded up as PaddleOCR does.
int width_at(int height, double aspect) { return whole_side(std::ceil(height * aspect)); }

Transform translation(double x, double y) { return {{1, 0, x, 0, 1, y, 0, 0, 1}}; }

Transform normalised(Transform transform) {
  const double divisor = transform.m[8];
  for (double& number : transform.m) number /= divisor;
  return transform;
}

/// A picture at fractional coordinates in the tensor. It covers the pixels whose top left corners lie in it.
Placement unrounded(const Transform& from_unit_square, Size tensor, double width, double height, bool centred) {
  const double x = centred ? (tensor.width - width) / 2 : 0;
  const double y = centred ? (tensor.height - height) / 2 : 0;
  const auto next_pixel = [](double edge) { return rounded(std::fmax(0, std::ceil(edge - 1e-3))); };
  const int left = std::min(next_pixel(x), tensor.width - 1);
  const int top = std::min(next_pixel(y), tensor.height - 1);
  const Transform scale{{1 / width, 0, 0, 0, 1 / height, 0, 0, 0, 1}};
  return {.to_frame = normalised(from_unit_square * scale * translation(left - x, top - y)),
          .left = left,
          .top = top,
          .size = {whole_side(next_pixel(x + width) - left), whole_side(next_pixel(y + height) - top)}};
}

}

std::vector<std::string> interpolation_names() {
  return {"linear", "nearest", "cubic", "area", "linear_antialias", "cubic_antialias"};
}

Interpolation parse_interpolation(std::string_view name) {
  static const std::vector<std::string> names = interpolation_names();
  return static_cast<Interpolation>(std::ranges::find(names, name) - names.begin());
}

const std::vector<Param>& to_tensor_params() {
  static const std::vector<Param> params{
      {.name = "size",
       .kind = ParamKind::size,
       .doc = "The tensor's width and height. The default is the picture's own.",
       .optional = true,
       .min = 1,
       .max = max_side},
      choice("color", "The channel order that the model was trained on. Only a preset gives a default.",
             {"rgb", "bgr", "gray"}),
      choice("preset", "Sets the keys that are left out to the usual preprocessing of that family of models.",
             {"ultralytics", "imagenet"}),
      choice("fit", "How an image of another aspect ratio is fitted. The default is stretch.",
             {"stretch", "letterbox", "center_crop"}),
      choice("anchor", "Where letterbox puts the picture. The default is center.", {"center", "top_left"}),
      numbers("pad", "The pixel value of the letterbox padding, before normalising. The default is 0."),
      {.name = "keep",
       .doc = "The fraction of the short side that center_crop keeps (timm's crop_pct). The default is 1.",
       .optional = true,
       .min = 0.01,
       .max = 1},
      choice("interpolation", "The antialiased modes are Pillow's, the others OpenCV's. The default is linear.",
             interpolation_names()),
      numbers("scale", "Each element is (pixel * scale - mean) / std. The default is 1."),
      numbers("mean", "One number, or one for each channel in the order of color. The default is 0."),
      numbers("std", "One number, or one for each channel in the order of color. The default is 1."),
      choice("layout", "The order of the axes. The default is nchw.", {"nchw", "nhwc"}),
      choice("dtype", "The element type; integers are rounded and saturated. The default is f32.",
             {"f32", "f16", "f64", "u8", "i8", "u16", "i16", "i32", "i64"}),
      length("max_side", "Without a `size`: shrinks a picture whose longer side is above this."),
      length("min_side",
             "Without a `size`: then enlarges a picture whose shorter side is below this. A strip counts "
             "as at least a quarter as wide as it is long."),
      length("multiple",
             "Without a `size`: rounds each side to the nearest multiple of this, or with `height`, pads "
             "the width to one."),
      length("height",
             "In place of `fit`, for lines of text: scales to this height, keeps the aspect ratio, and pads "
             "on the right. A `size` wins over `height` and `width`."),
      length("width", "With `height`: the tensor's width, or [least, greatest]. A wider picture is squeezed.",
             ParamKind::integers),
      {.name = "warp",
       .kind = ParamKind::flag,
       .doc =
           "Samples as cv::warpAffine does, and so MediaPipe: without the half-pixel offset of a resize, and without "
           "rounding a letterbox to whole pixels.",
       .optional = true},
  };
  return params;
}

Sizing::Sizing(const Params& given) : greatest_width(max_side) {
  if (given.has("height")) height = given.integer("height");
  if (given.has("min_side")) shorter = given.integer("min_side");
  if (given.has("max_side")) longer = given.integer("max_side");
  if (given.has("multiple")) multiple = given.integer("multiple");
  if (height > 0 && (shorter > 0 || longer > 0 || given.has("fit")))
    refuse("'height' says how the picture is scaled; leave out 'fit', 'min_side' and 'max_side'");
  if (!given.has("width")) return;
  const Numbers& width = given.numbers("width");
  if (height == 0) refuse("'width' goes with 'height'; for a fixed size, give 'size'");
  if (width.empty() || width.size() > 2 || width.front() > width.back())
    refuse("'width' takes one number, or the least and the greatest, as in [320, 4000]");
  least_width = static_cast<int>(width.front());
  greatest_width = static_cast<int>(width.back());
}

Size Sizing::for_picture(Size picture) const {
  if (height > 0) {
    if (least_width == greatest_width) return {least_width, height};
    if (!picture.known()) return {any_size, height};
    const int width = std::max(width_at(height, 1.0 * picture.width / picture.height), least_width);
    return {std::min(width + ((multiple - (width % multiple)) % multiple), greatest_width), height};
  }
  if (!resizes()) return picture;
  if (!picture.known()) return {};
  const double long_side = std::max(picture.width, picture.height);
  const double short_side = std::max<double>(std::min(picture.width, picture.height), long_side / 4);
  const double scale = std::max(longer > 0 ? std::min(1.0, longer / long_side) : 1, shorter / short_side);
  const auto side = [&](int own) {
    // The product must not fall just short of the side that it was meant to give.
    return multiple * whole_side(std::floor((own * scale) + 1e-6) / multiple);
  };
  return within_limits({side(picture.width), side(picture.height)});
}

Sampling::Sampling(const Params& given) : sizing(given) {
  const Params& defaults = defaults_for(given);
  const auto source = [&](std::string_view name) -> const Params& { return given.has(name) ? given : defaults; };
  const auto text = [&](std::string_view name) -> const std::string& { return source(name).text(name); };
  if (!source("color").has("color"))
    refuse("'color' is missing; say whether the model was trained on rgb, bgr or gray pixels, or give a 'preset'");
  if (given.has("size")) size = given.size("size");
  color = parse_color(text("color"));
  const std::string& fitting = text("fit");
  fit = Fit::stretch;
  if (fitting == "letterbox") fit = Fit::letterbox;
  if (fitting == "center_crop") fit = Fit::center_crop;
  if (sizing.height > 0) fit = Fit::letterbox;
  centred = text("anchor") == "center" && (sizing.height == 0 || given.has("anchor"));
  keep = source("keep").number("keep");
  interpolation = parse_interpolation(text("interpolation"));
  warp = given["warp"] == true;
  if (warp && interpolation != Interpolation::linear && interpolation != Interpolation::cubic)
    refuse("'warp' samples at points; set it to false, or 'interpolation' to linear or cubic, not {}",
           text("interpolation"));
  channels_last = text("layout") == "nhwc";
  dtype = source("dtype").dtype("dtype");

  const auto each = [&](std::string_view name) { return per_channel(source(name).numbers(name), channels(), name); };
  pad = each("pad");
  gain = each("scale");
  offset = each("mean");
  const Numbers deviation = each("std");
  for (std::size_t c = 0; c < deviation.size(); ++c) {
    if (deviation[c] == 0) refuse("'std' divides the pixels, so it cannot be 0; leave it out for no division");
    gain[c] /= deviation[c];
    offset[c] /= -deviation[c];
  }
}

std::vector<std::string> describe_channels(const Params& given) {
  const Sampling sampling(given);
  const auto of_channel = [&](std::string_view name, int channel) {
    const Numbers& all = (given.has(name) ? given : defaults_for(given)).numbers(name);
    return all[all.size() == 1 ? 0 : channel];
  };
  std::vector<std::string> colours{"red", "green", "blue"};
  if (sampling.color == Color::bgr) std::ranges::reverse(colours);
  if (sampling.color == Color::gray) colours = {"gray"};
  std::vector<std::string> lines;
  lines.reserve(colours.size());
  for (int c = 0; c < sampling.channels(); ++c) {
    // Adding 0 turns -0 into 0.
    const double black = sampling.offset[c] + 0.0;
    lines.push_back(fmt::format("channel {} = ({} * scale {:.4g} - mean {:.5g}) / std {:.5g}, from {:.4g} to {:.4g}", c,
                                colours[c], of_channel("scale", c), of_channel("mean", c), of_channel("std", c), black,
                                black + (255 * sampling.gain[c])));
  }
  return lines;
}

Size Sampling::size_for(const SampledPicture& frame, const Region* region) const {
  if (size.known()) return size;
  Size picture = region ? own_size(*region) : frame.size;
  if (sizing.resizes() && picture.known() && !frame.planned)
    picture.width = whole_side(picture.width * frame.pixel_aspect);
  return sizing.for_picture(picture);
}

Placement Sampling::place(const SampledPicture& frame, const Region* region) const {
  const Size target = size_for(frame, region);
  // A tensor of the picture's own size has its very pixels.
  const double aspect = size.known() || sizing.resizes() ? frame.pixel_aspect : 1;
  const auto [width, height] = region ? sides_on_screen(*region, aspect)
                                      : std::pair<double, double>(frame.size.width * aspect, frame.size.height);

  double across = target.width;
  double down = target.height;
  if (sizing.height > 0) {
    across = std::min(width_at(target.height, width / height), target.width);
  } else if (fit == Fit::letterbox) {
    if (across * height < down * width)
      down = height * across / width;
    else
      across = width * down / height;
  } else if (fit == Fit::center_crop) {
    across = std::floor(across / keep);
    down = std::floor(down / keep);
    if (across * height > down * width)
      down = std::floor(across * height / width);
    else
      across = std::floor(down * width / height);
  }

  if (warp && fit == Fit::letterbox)
    return unrounded(stretched(frame.size, region, {1, 1}).to_frame, target, across, down, centred);

  Placement placement = stretched(frame.size, region, {whole_side(across), whole_side(down)});
  const auto start = [&](int spare) {
    if (fit == Fit::center_crop) return rounded(spare / 2.0);
    return centred ? spare / 2 : 0;
  };
  placement.left = start(target.width - placement.size.width);
  placement.top = start(target.height - placement.size.height);
  return placement;
}

Placement Sampling::sampled(const SampledPicture& frame, const Region* region) const {
  Placement placement = place(frame, region);
  // A warp reads the pixel's centre where the tensor's pixel has its corner.
  if (warp) placement.to_frame = normalised(translation(0.5, 0.5) * placement.to_frame * translation(-0.5, -0.5));
  return placement;
}

Placement stretched(Size frame, const Region* region, Size size) {
  // OpenCV divides in this order, and the last bit decides which pixel is nearest.
  const double x_step = 1 / (static_cast<double>(size.width) / (region ? 1 : frame.width));
  const double y_step = 1 / (static_cast<double>(size.height) / (region ? 1 : frame.height));
  const Transform scale{{x_step, 0, 0, 0, y_step, 0, 0, 0, 1}};
  return {.to_frame = normalised(region ? region->map * scale : scale), .size = size};
}

Size own_size(const Region& region) {
  if (!(region.width() <= max_side && region.height() <= max_side))
    fail("a region of {:.0f}x{:.0f} pixels is over the limit of {} a side; sample it at a given size", region.width(),
         region.height(), max_side);
  return {whole_side(region.width()), whole_side(region.height())};
}

}
