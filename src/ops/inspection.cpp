// Classical tools that OpenCV runs whole: local contrast, lens distortion, template matching and distances.
#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

Param choice(std::string name, std::string doc, std::vector<std::string> choices) {
  return {std::move(name), ParamKind::text, std::move(doc), choices.front(), false, choices};
}

Type infer_clahe(const Operation& operation) {
  const Type& image = image_of(operation, {DType::u8, DType::u16});
  const Color color = image.format().color;
  if (color != Color::gray && (image.dtype() != DType::u8 || (color != Color::bgr && color != Color::rgb)))
    refuse("it takes gray pixels, or 8-bit BGR or RGB; use convert_color or extract_channel first");
  return image;
}

const Op& clahe_op = define_shadowable_op({
    .name = "clahe",
    .doc = "Contrast-limited adaptive histogram equalisation (CLAHE). Of a colour image, it equalises Lab's lightness.",
    .ports = {{.doc = "A gray image of u8 or u16, or a colour image of u8."}},
    .params = {{.name = "clip_limit",
                .doc = "The limit on contrast, or 0 for none. Photographs usually want 2 to 4.",
                .fallback = 40,
                .min = 0,
                .max = 1000},
               {.name = "tiles",
                .kind = ParamKind::size,
                .doc = "The number of tiles across and down.",
                .fallback = Size{8, 8},
                .min = 1,
                .max = 64}},
    .infer = infer_clahe,
    .lower = lower_to_pixels,
    .geometry = Geometry::kept,
});

const Op& adaptive_threshold_op = define_shadowable_op({
    .name = "adaptive_threshold",
    .doc = "Thresholds each pixel against the mean of its neighbourhood, for unevenly lit images. Gives a mask of 0 "
           "and 255.",
    .ports = {{.doc = "An 8-bit image."}},
    .params = {{.name = "size",
                .kind = ParamKind::integer,
                .doc = "The neighbourhood's side, an odd number of pixels.",
                .fallback = 11,
                .min = 3,
                .max = 1023},
               {.name = "offset",
                .doc = "The threshold is the mean minus this (OpenCV's C).",
                .fallback = 2,
                .min = -255,
                .max = 255},
               choice("method", "How the neighbours are weighted.", {"mean", "gaussian"}),
               choice("type", "Whether the pixels above the threshold become 255, or the others.",
                      {"binary", "binary_inv"})},
    .infer =
        [](const Operation& operation) {
          if (operation.params.integer("size") % 2 == 0) refuse("'size' must be odd, so that it has a centre");
          return image_of(operation, {DType::u8});
        },
    .lower = lower_to_gray,
    .geometry = Geometry::kept,
});

const Op& distance_transform_op = define_shadowable_op({
    .name = "distance_transform",
    .doc = "Gives each pixel's exact distance from the nearest zero pixel, as an f32 image. In a mask without any, all "
           "are infinite.",
    .ports = {{.doc = "An 8-bit mask."}},
    .params = {choice("metric", "Euclidean, city block or chessboard distance.", {"l2", "l1", "chessboard"})},
    .infer =
        [](const Operation& operation) {
          return Type::image(PixelFormat::of(Color::gray, DType::f32), image_of(operation, {DType::u8}).size());
        },
    .lower = lower_to_gray,
    .geometry = Geometry::kept,
});

/// Kernels always get the camera as fx, fy, cx and cy.
std::optional<Value> lower_undistort(const Operation& operation, std::span<const Value> inputs) {
  const std::vector<double> m = operation.params.tensor("camera").numbers();
  if (m.size() != 9 || m[1] != 0 || m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1)
    return lower_to_pixels(operation, inputs);
  return step("skerry:undistort", {inputs[0]},
              Params(operation.params).set("camera", std::vector{m[0], m[4], m[2], m[5]}));
}

Type infer_undistort(const Operation& operation) {
  const Params& params = operation.params;
  const std::vector<double> camera = params.tensor("camera").numbers();
  const auto finite = [](double number) { return std::isfinite(number); };
  if (camera.size() != 4 || !std::ranges::all_of(camera, finite) || camera[0] <= 0 || camera[1] <= 0)
    refuse("'camera' takes [fx, fy, cx, cy] or [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with focal lengths above 0");
  const std::size_t count = params.numbers("distortion").size();
  if (params.flag("fisheye") && count != 4) refuse("a fisheye's 'distortion' is k1 to k4, not {} numbers", count);
  if (count != 4 && count != 5 && count != 8 && count != 12)
    refuse("'distortion' takes OpenCV's 4, 5, 8 or 12 coefficients, from k1, k2, p1, p2 on, not {}", count);

  const Type& image = image_of(operation, {DType::u8, DType::u16, DType::i16, DType::f32});
  if (params.has("size") && image.size().known()) {
    const Size calibrated = params.size("size");
    const double stretch = 1.0 * image.size().width * calibrated.height / image.size().height / calibrated.width;
    if (std::abs(stretch - 1) > 0.01)
      refuse("the camera was calibrated at {}x{}, which has another aspect ratio; calibrate it in this mode",
             calibrated.width, calibrated.height);
  }
  return image;
}

const Op& undistort_op = define_shadowable_op({
    .name = "undistort",
    .doc = "Removes lens distortion, as OpenCV's undistort does. What the camera did not see is black.",
    .ports = {{.doc = "An image."}},
    .params = {{.name = "camera",
                .kind = ParamKind::tensor,
                .doc = "The 3x3 camera matrix from OpenCV's calibration, or [fx, fy, cx, cy]."},
               {.name = "distortion",
                .kind = ParamKind::numbers,
                .doc = "k1, k2, p1, p2, and optionally k3, then k4 to k6, then s1 to s4."},
               {.name = "fisheye",
                .kind = ParamKind::flag,
                .doc = "Uses OpenCV's fisheye model, whose `distortion` is k1 to k4.",
                .fallback = false},
               {.name = "size",
                .kind = ParamKind::size,
                .doc = "The size that the camera was calibrated at. The default is the image's.",
                .optional = true,
                .min = 1},
               {.name = "zoom",
                .doc = "Scales the result's focal length. Below 1, it shows more of the edges.",
                .fallback = 1,
                .min = 0.01,
                .max = 100}},
    .infer = infer_undistort,
    .lower = lower_undistort,
    .geometry = Geometry::moved,
});

/// A gray template is matched against the image's gray, and any other takes the image's colours.
std::optional<Value> lower_matching(const Operation& operation, std::span<const Value> inputs) {
  if (auto packed = lower_all_to_pixels(operation, inputs)) return packed;
  const Color color = image_input(operation).format().color;
  const Color other = image_input(operation, 1).format().color;
  if (color == other || color == Color::plain || other == Color::plain) return std::nullopt;
  const Conversion convert = [to = other == Color::gray ? other : color](const Value& image) {
    return step("convert_color", {image}, {{"to", to}});
  };
  return converted(operation, inputs, convert, convert);
}

Type matches_type(const Operation& operation) {
  const Type& image = image_of(operation, {DType::u8, DType::f32});
  const Type& pattern = image_input(operation, 1);
  if (pattern.dtype() != image.dtype() || pattern.format().channels != image.format().channels)
    refuse("the template must have the image's element type and channels; cast or convert one of them");
  const auto places = [](int side, int part) {
    if (side == any_size || part == any_size) return any_size;
    if (part > side) refuse("the template is larger than the image; swap them, or resize one");
    return side - part + 1;
  };
  return Type::image(PixelFormat::of(Color::gray, DType::f32), {places(image.size().width, pattern.size().width),
                                                                places(image.size().height, pattern.size().height)});
}

std::vector<Port> matching_ports() {
  return {{.doc = "An image of u8 or f32."},
          {.name = "template", .doc = "The picture to look for, such as a second input or a `crop`."}};
}

const Op& match_template_op = define_shadowable_op({
    .name = "match_template",
    .doc = "Template matching, as OpenCV's matchTemplate does it. Gives an f32 image with the score for each place of "
           "the template's top left corner.",
    .ports = matching_ports(),
    .params = {choice("method", "The measure. With the squared differences, the best match has the least score.",
                      {"ccoeff_normed", "ccoeff", "ccorr_normed", "ccorr", "sqdiff_normed", "sqdiff"})},
    .infer = matches_type,
    .lower = lower_matching,
    .geometry = Geometry::moved,
});

const Op& find_template_op = define_shadowable_op({
    .name = "find_template",
    .doc = "Finds a template in an image by normalised cross-correlation. Gives a region for each match, best first. "
           "Of matches within half the template's size of each other, the best stays.",
    .ports = matching_ports(),
    .params = {{.name = "score", .doc = "The minimum correlation.", .fallback = 0.8, .min = 0, .max = 1},
               {.name = "limit",
                .kind = ParamKind::integer,
                .doc = "The maximum number of matches.",
                .fallback = 100,
                .min = 1,
                .max = 100'000}},
    .infer =
        [](const Operation& operation) {
          matches_type(operation);
          return Type::list(Type::region());
        },
    .lower = lower_matching,
});

}
}
