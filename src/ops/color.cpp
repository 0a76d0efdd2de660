#include "ops/color.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/pixel_conventions.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"
#include "skerry/ops/color.hpp"

namespace skerry {
namespace {

bool is_bgr_or_rgb(Color color) { return color == Color::bgr || color == Color::rgb; }
bool is_420(Color color) { return color == Color::nv12 || color == Color::i420; }

void check_source(const Operation& operation) {
  const Type& image = image_input(operation);
  const PixelFormat& format = image.format();
  expect_dtype(image, {DType::u8, DType::u16, DType::f32});
  if (format.planar()) expect_dtype(image, {DType::u8, DType::u16});
  if (format.channels == 2) refuse("an image of two channels has no colour; split it and take one of them");
  if (!operation.params.has("from")) return;
  const std::string& from = operation.params.text("from");
  if (format.planar()) refuse("planar YUV is always converted by its own tags; leave 'from' out");
  if (const int wanted = PixelFormat::of(source_color(operation)).channels; wanted != format.channels)
    refuse("{} has {} channels, and this image {}; correct 'from', or leave it out", from, wanted, format.channels);
}

std::optional<Value> lower_conversion(const Operation& operation, std::span<const Value> inputs) {
  if (auto picture = converted(operation, inputs, as_picture)) return picture;
  check_source(operation);
  const Color from = source_color(operation);
  const Color to = parse_color(operation.params.text("to"));
  const bool raw = bayer_pattern(operation.params).has_value();
  if (!raw && from == to) return to == operation.inputs[0].format().color ? std::optional(inputs[0]) : std::nullopt;
  const bool one_step = is_bgr_or_rgb(from) || is_bgr_or_rgb(to) || (is_420(from) && is_420(to)) ||
                        (!raw && direct_color(from) && direct_color(to));
  if (one_step) return std::nullopt;
  return convert_color(step("convert_color", {inputs[0]}, Params(operation.params).set("to", Color::bgr)), to);
}

Type converted_type(const Operation& operation) {
  check_source(operation);
  const Type& image = operation.inputs[0];
  const Color from = source_color(operation);
  const Color to = parse_color(operation.params.text("to"));
  PixelFormat format = image.format();
  if (format.planar() && is_420(to)) {
    format.color = to;
    return Type::image(format, image.size());
  }
  if (is_420(to)) expect_dtype(image, {DType::u8});
  if (bayer_pattern(operation.params)) {
    expect_dtype(image, {DType::u8, DType::u16});
    if (image.size().known() && (image.size().width < 3 || image.size().height < 3))
      refuse("a Bayer pattern needs at least 3x3 pixels");
  }
  if (from == Color::hsv || from == Color::lab || to == Color::hsv || to == Color::lab)
    if (!format.planar()) expect_dtype(image, {DType::u8, DType::f32});
  return Type::image(PixelFormat::of(to, format.planar() ? DType::u8 : format.dtype), image.size());
}

const Op& convert_color_op = define_op({
    .name = "convert_color",
    .doc = "Converts between colour spaces, as OpenCV's cvtColor does. Planar YUV of 8 or 10 bits is decoded by its "
           "own matrix and range, with nearest-neighbour chroma, into 8-bit pixels. It is encoded as limited-range "
           "BT.601, with the chroma of the first pixel of each 2x2 block. Integer results equal OpenCV's, but fused "
           "8-bit conversions from HSV may differ by one level. In f32, where OpenCV interpolates in tables, fused Lab "
           "is within 0.6 of its result, and RGB from Lab within 0.002.",
    .params = {{.name = "to",
                .kind = ParamKind::text,
                .doc = "The target colour space.",
                .choices = {"gray", "bgr", "rgb", "bgra", "rgba", "hsv", "lab", "yuv", "nv12", "i420"}},
               {.name = "from",
                .kind = ParamKind::text,
                .doc = "The source colour space, if it is not what the image's format says. A Bayer pattern is named "
                       "by its top left 2x2 pixels, row by row.",
                .optional = true,
                .choices = {"gray", "bgr", "rgb", "bgra", "rgba", "hsv", "lab", "yuv", "bayer_rggb", "bayer_bggr",
                            "bayer_grbg", "bayer_gbrg"}}},
    .infer = converted_type,
    .lower = lower_conversion,
    .geometry = Geometry::kept,
    .tolerance = one_level_of_u8,
    .footprint =
        [](const Operation& operation) {
          // Mosaics and subsampled chroma have other rules for odd places.
          return operation.output.format().planar() || bayer_pattern(operation.params) ? Footprint{}
                                                                                       : reads_own_pixel(operation);
        },
});

}

Color source_color(const Operation& operation) {
  if (bayer_pattern(operation.params)) return Color::gray;
  if (operation.params.has("from")) return parse_color(operation.params.text("from"));
  const PixelFormat& format = operation.inputs[0].format();
  if (format.color != Color::plain) return format.color;
  return format.channels == 4 ? Color::bgra : Color::bgr;
}

std::optional<BayerRed> bayer_pattern(const Params& params) {
  constexpr std::string_view prefix = "bayer_";
  if (!params.has("from") || !params.text("from").starts_with(prefix)) return std::nullopt;
  const auto red = static_cast<int>(params.text("from").find('r', prefix.size()) - prefix.size());
  return BayerRed{red % 2, red / 2};
}

int channel_of(const PixelFormat& format, int primary) {
  if (format.channels == 1) return 0;
  return format.color == Color::rgb || format.color == Color::rgba ? primary : 2 - primary;
}

YuvDecoding::YuvDecoding(const PixelFormat& format) {
  const int depth = format.dtype == DType::u16 ? 4 : 1;
  const bool limited = format.range == YuvRange::limited;
  luma_zero = limited ? 16 * depth : 0;
  chroma_zero = 128 * depth;
  const double luma = 255.0 / (limited ? 219 * depth : (256 * depth) - 1);
  const double chroma = 255.0 / (limited ? 224 * depth : (256 * depth) - 1);

  const auto [red, blue] = luma_weights(format.matrix);
  const double green = 1 - red - blue;
  const double v = 2 * (1 - red) * chroma;
  const double u = 2 * (1 - blue) * chroma;
  weights = {{{luma, 0, v}, {luma, -u * blue / green, -v * red / green}, {luma, u, 0}}};

  for (std::size_t i = 0; i < 9; ++i)
    fixed[i / 3][i % 3] = static_cast<int>(std::lround(std::ldexp(weights[i / 3][i % 3], fraction_bits)));
  if (depth == 1 && limited && format.matrix == YuvMatrix::bt601)
    fixed = {{{1220542, 0, 1673527}, {1220542, -409993, -852492}, {1220542, 2116026, 0}}};
}

Size subsampling(const PixelFormat& format, int plane) {
  const Size samples = format.plane_size(plane, {2, 2});
  return {2 / samples.width, 2 / samples.height};
}

Value convert_color(const Value& image, Color to, const ColorOptions& options) {
  return step("convert_color", {image}, {{"to", to}, {"from", options.from}});
}

}
