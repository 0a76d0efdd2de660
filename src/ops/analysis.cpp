// Image ops that look at a whole picture at once, so that they do not fuse.
#include "skerry/ops/analysis.hpp"

#include "core/fail.hpp"
#include "ops/conversions.hpp"
#include "ops/image_rules.hpp"

namespace skerry {
namespace {

Type gray_like(const Type& image, DType dtype = DType::u8) {
  return Type::image(PixelFormat::of(Color::gray, dtype), image.size());
}

Type resized(const Type& image, PixelFormat format, int (*side)(int)) {
  const auto changed = [&](int length) { return length == any_size ? any_size : side(length); };
  return Type::image(format, {changed(image.size().width), changed(image.size().height)});
}

Param integer_param(std::string name, std::string doc, int fallback, int min, int max) {
  return {std::move(name), ParamKind::integer, std::move(doc), fallback, false, {}, 1.0 * min, 1.0 * max};
}

Param non_negative_param(std::string name, std::string doc, double fallback) {
  return {.name = std::move(name), .doc = std::move(doc), .fallback = fallback, .min = 0, .max = 1e9};
}

Param flag_param(std::string name, std::string doc, bool fallback = false) {
  return {std::move(name), ParamKind::flag, std::move(doc), fallback};
}

Port mask_port() { return {.doc = "An 8-bit mask. Non-zero pixels are the foreground."}; }
Param connectivity_param() {
  return integer_param("connectivity", "8-connected, or 4-connected (no diagonal neighbours).", 8, 4, 8);
}

const Type& blobs_input(const Operation& operation) {
  if (operation.params.integer("connectivity") % 4 != 0) refuse("'connectivity' is 4 or 8");
  return image_of(operation, {DType::u8});
}

const Op& canny_op = define_op({
    .name = "canny",
    .doc = "Canny edge detection. Edges are 255, on 0.",
    .params = {non_negative_param("low", "The lower hysteresis threshold: weaker gradients are never an edge.", 50),
               non_negative_param("high", "The upper hysteresis threshold: stronger gradients start an edge.", 150),
               integer_param("size", "The Sobel aperture: 3, 5 or 7.", 3, 3, 7),
               flag_param("l2", "Uses the L2 norm of the gradient, not the L1 norm.")},
    .infer =
        [](const Operation& operation) {
          if (operation.params.integer("size") % 2 == 0) refuse("'size' is 3, 5 or 7");
          return gray_like(image_of(operation, {DType::u8}));
        },
    .lower = lower_to_pixels,
    .geometry = Geometry::kept,
});

const Op& bilateral_filter_op = define_op({
    .name = "bilateral_filter",
    .doc = "Bilateral filter: smooths an image and preserves its edges.",
    .params = {integer_param("size", "The diameter of the neighbourhood, in pixels.", 9, 1, 255),
               non_negative_param("sigma_color", "The sigma in colour space: larger values mix more distant colours.",
                                  75),
               non_negative_param("sigma_space", "The sigma in pixels: larger values mix more distant pixels.", 75)},
    .infer =
        [](const Operation& operation) {
          const Type& image = image_of(operation, {DType::u8, DType::f32});
          if (image.format().channels % 2 == 0) refuse("it takes 1 or 3 channels; use convert_color or split first");
          return image;
        },
    .lower = lower_to_pixels,
    .geometry = Geometry::kept,
});

const Op& integral_op = define_op({
    .name = "integral",
    .doc = "Integral image (summed-area table). It has one more row and column than the input.",
    .params = {{.name = "dtype",
                .kind = ParamKind::text,
                .doc = "The default is i32 for u8, which holds the sum of 8 million white pixels, and otherwise f64.",
                .optional = true,
                .choices = {"i32", "f32", "f64"}}},
    .infer =
        [](const Operation& operation) {
          const Type& image = image_of(operation, {DType::u8, DType::u16, DType::i16, DType::f32});
          const DType usual = image.dtype() == DType::u8 ? DType::i32 : DType::f64;
          const DType dtype = operation.params.has("dtype") ? operation.params.dtype("dtype") : usual;
          if (image.dtype() != DType::u8 && dtype != DType::f64 && dtype != image.dtype())
            refuse("sums of {} pixels do not fit {}; use f64", to_string(image.dtype()), to_string(dtype));
          return resized(image, PixelFormat::plain(image.format().channels, dtype), [](int side) { return side + 1; });
        },
    .lower = lower_to_pixels,
    .geometry = Geometry::kept,
});

Op pyramid_op(std::string name, std::string doc, int (*side)(int)) {
  return {.name = std::move(name),
          .doc = std::move(doc),
          .infer =
              [side](const Operation& operation) {
                const Type& image = image_of(operation, {DType::u8, DType::u16, DType::i16, DType::f32});
                Type result = resized(image, image.format(), side);
                within_limits(result.size());
                return result;
              },
          .lower = lower_to_pixels,
          .geometry = Geometry::kept};
}

const Op& pyr_down_op = define_op(
    pyramid_op("pyr_down", "Downsamples by one level of a Gaussian pyramid: blurs, and halves the size, rounding up.",
               [](int side) { return (side + 1) / 2; }));
const Op& pyr_up_op =
    define_op(pyramid_op("pyr_up", "Upsamples by one level of a Gaussian pyramid: doubles the size, and blurs.",
                         [](int side) { return side * 2; }));

const Op& find_contours_op = define_op({
    .name = "find_contours",
    .doc = "Finds the contours in a mask. Gives a region for each, largest first: its bounding box, with the contour's "
           "vertices as points.",
    .ports = {mask_port()},
    .params = {flag_param("inner",
                          "Also gives the contours of holes and of what lies inside them, not only the external ones."),
               non_negative_param("min_area", "Drops contours that enclose a smaller area, in pixels.", 0)},
    .infer =
        [](const Operation& operation) {
          image_of(operation, {DType::u8});
          return Type::list(Type::region());
        },
    .lower = lower_to_gray,
});

const Op& connected_components_op = define_op({
    .name = "connected_components",
    .doc = "Labels the connected components of a mask. Gives an i32 image in which they are numbered from 1, and the "
           "background is 0.",
    .ports = {mask_port()},
    .params = {connectivity_param()},
    .infer = [](const Operation& operation) { return gray_like(blobs_input(operation), DType::i32); },
    .lower = lower_to_gray,
    .geometry = Geometry::kept,
});

const Op& find_components_op = define_op({
    .name = "find_components",
    .doc = "Finds the connected components (blobs) of a mask. Gives a region for each, largest first: its bounding "
           "box, its mask, and its centroid as a point.",
    .ports = {mask_port()},
    .params = {connectivity_param(), non_negative_param("min_area", "Drops components of fewer pixels.", 0)},
    .infer =
        [](const Operation& operation) {
          blobs_input(operation);
          return Type::list(Type::region());
        },
    .lower = lower_to_gray,
});

const Op& good_features_to_track_op = define_op({
    .name = "good_features_to_track",
    .doc = "Shi-Tomasi or Harris corner detection. Gives a tensor of Nx2, whose rows are x and y, strongest first.",
    .params = {integer_param("limit", "The maximum number of corners.", 500, 1, 1 << 30),
               {.name = "quality",
                .doc = "The minimum corner response, as a fraction of the strongest.",
                .fallback = 0.01,
                .min = 1e-9,
                .max = 1},
               non_negative_param("distance", "The minimum distance between two corners, in pixels.", 10),
               integer_param("size", "The block size over which gradients are summed.", 3, 1, 255),
               flag_param("harris", "Uses the Harris response, not Shi-Tomasi's.")},
    .infer =
        [](const Operation& operation) {
          image_of(operation, {DType::u8, DType::f32});
          return Type::tensor(DType::f32, {any_size, 2});
        },
    .lower = lower_to_gray,
    .sized_by_data = true,
});

const Op& subtract_background_op = define_op({
    .name = "subtract_background",
    .doc = "Background subtraction. Gives a foreground mask: 255 where the image differs from the background learnt "
           "from its source, and 127 for shadows.",
    .params =
        {{.name = "method",
          .kind = ParamKind::text,
          .doc = "OpenCV's Gaussian mixture model, or its k-nearest-neighbours model.",
          .fallback = "mog2",
          .choices = {"mog2", "knn"}},
         integer_param("history", "About how many frames make up the background model.", 500, 1, 1 << 30),
         {.name = "threshold",
          .doc = "The squared distance above which a pixel is foreground. The default is 16 for mog2, and 400 for knn.",
          .optional = true,
          .min = 0},
         flag_param("shadows", "Detects shadows, and marks them as 127.", true)},
    .infer = [](const Operation& operation) { return gray_like(image_of(operation, {DType::u8})); },
    .lower = lower_to_pixels,
    .stateful = true,
    .geometry = Geometry::kept,
});

const Op& optical_flow_op = define_op({
    .name = "optical_flow",
    .doc = "Sparse optical flow (pyramidal Lucas-Kanade). Gives a row of previous x, y and current x, y for each of "
           "the previous frame's points that was found again.",
    .ports = {{.doc = "An 8-bit image."},
              {.name = "points", .doc = "Rows of x, y in this frame, to be tracked into the next."}},
    .params = {integer_param("size", "The side of the search window, in pixels.", 21, 3, 255),
               integer_param("levels", "The number of pyramid levels above the image. More follow larger motion.", 3, 0,
                             15)},
    .infer =
        [](const Operation& operation) {
          image_of(operation, {DType::u8});
          const Type& points = operation.inputs[1];
          if (points.kind() != Kind::tensor || points.shape().size() != 2 || points.shape()[1] != 2)
            refuse("'points' takes rows of x and y, as good_features_to_track gives");
          return Type::tensor(DType::f32, {any_size, 4});
        },
    .lower = lower_to_gray,
    .stateful = true,
    .sized_by_data = true,
});

}

Value canny(Value image, const CannyOptions& options) {
  return step("canny", {image},
              {{"low", options.low}, {"high", options.high}, {"size", options.size}, {"l2", options.l2}});
}

Value bilateral_filter(Value image, const BilateralOptions& options) {
  return step("bilateral_filter", {image},
              {{"size", options.size}, {"sigma_color", options.sigma_color}, {"sigma_space", options.sigma_space}});
}

Value integral(Value image, std::optional<DType> dtype) { return step("integral", {image}, {{"dtype", dtype}}); }

Value pyr_down(Value image) { return step("pyr_down", {image}); }
Value pyr_up(Value image) { return step("pyr_up", {image}); }

Value find_contours(Value mask, const ContourOptions& options) {
  return step("find_contours", {mask}, {{"inner", options.inner}, {"min_area", options.min_area}});
}

Value connected_components(Value mask, int connectivity) {
  return step("connected_components", {mask}, {{"connectivity", connectivity}});
}

Value find_components(Value mask, const ComponentOptions& options) {
  return step("find_components", {mask}, {{"connectivity", options.connectivity}, {"min_area", options.min_area}});
}

Value good_features_to_track(Value image, const CornerOptions& options) {
  return step("good_features_to_track", {image},
              {{"limit", options.limit},
               {"quality", options.quality},
               {"distance", options.distance},
               {"size", options.size},
               {"harris", options.harris}});
}

Value subtract_background(Value image, const BackgroundOptions& options) {
  return step("subtract_background", {image},
              {{"method", options.method},
               {"history", options.history},
               {"threshold", options.threshold},
               {"shadows", options.shadows}});
}

Value optical_flow(Value image, Value points, const FlowOptions& options) {
  return step("optical_flow", {image, {"points", points}}, {{"size", options.size}, {"levels", options.levels}});
}

}
