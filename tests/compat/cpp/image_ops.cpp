// The steps of image_ops.yaml, from the ops' functions and their options.
#include "check.hpp"

namespace {

using enum sk::DType;
using Steps = std::vector<std::pair<std::string, sk::Value>>;

const sk::Value frame = sk::input("frame");

struct Pictures {
  sk::Value bgr = sk::convert_color(frame, sk::Color::bgr);
  sk::Value gray = sk::convert_color(bgr, sk::Color::gray, {.from = "rgb"});
  sk::Value real = sk::cast(gray, f32, {.scale = 1.0 / 64, .offset = 0.5});
  sk::Value mirror = sk::flip(gray, "both");
  sk::Value other = sk::cast(mirror, f32, sk::CastOptions{.scale = 1.0 / 32});
  sk::Value bright = sk::compare(gray, 150, "gt");
};

Steps pointwise() {
  const auto [bgr, gray, real, mirror, other, bright] = Pictures();
  const sk::Value difference = sk::subtract(gray, mirror, sk::ArithmeticOptions{.dtype = i16});
  const sk::Value phase = sk::phase(real, other, sk::AngleOptions{.degrees = true});
  const sk::Value polar = sk::cart_to_polar(real, other, {.degrees = true});
  return {
      {"add", sk::add(bgr, sk::scalars({1, 20, 30}), {.dtype = i16})},
      {"subtract", difference},
      {"multiply", sk::multiply(gray, mirror, sk::ProductOptions{.scale = 0.25, .dtype = u16})},
      {"divide", sk::divide(gray, mirror, {.scale = 8, .dtype = f32})},
      {"abs_diff", sk::abs_diff(gray, mirror)},
      {"abs", sk::abs(difference)},
      {"min", sk::min(gray, mirror)},
      {"max", sk::max(gray, 64)},
      {"add_weighted",
       sk::add_weighted(gray, mirror, sk::WeightOptions{.alpha = 0.5, .beta = 0.25, .gamma = 3, .dtype = f32})},
      {"blend", sk::blend(gray, mirror, 0.25)},
      {"sqrt", sk::sqrt(real)},
      {"exp", sk::exp(real)},
      {"magnitude", sk::magnitude(real, other)},
      {"phase", phase},
      {"cos", sk::cos(phase, {.degrees = true})},
      {"sin", sk::sin(real)},
      {"polar", polar},
      {"cartesian", sk::polar_to_cart(polar["magnitude"], polar["angle"], {.degrees = true})},
      {"bitwise_and", sk::bitwise_and(gray, mirror)},
      {"bitwise_or", sk::bitwise_or(gray, mirror)},
      {"bitwise_xor", sk::bitwise_xor(gray, mirror)},
      {"bitwise_not", sk::bitwise_not(gray)},
      {"select", sk::select(bright, mirror, gray)},
      {"mask", sk::mask(bgr, bright)},
      {"threshold", sk::threshold(gray, sk::ThresholdOptions{.value = 90, .max = 200, .type = "binary_inv"})},
      {"parted", sk::threshold(gray, {.otsu = true})},
      {"at_level", sk::threshold(gray, sk::otsu(gray), {.type = "to_zero"})},
      {"in_range", sk::in_range(bgr, sk::RangeOptions{.low = {0, 30, 40}, .high = {120, 90, 100}})},
      {"lut", sk::lut(gray, sk::constant(sk::Tensor::of(u8, {256}, {7})))},
      {"merge", sk::merge({sk::extract_channel(bgr, 2), sk::split(bgr)["1"], gray}, sk::Color::rgb)},
  };
}

Steps filters_and_geometry() {
  const auto [bgr, gray, real, mirror, other, bright] = Pictures();
  const sk::Value shift = sk::constant(sk::Tensor::of(f64, {2, 3}, {1, 0, 4, 0, 1, -2}));
  const sk::Value squeeze = sk::constant(sk::Tensor::of(f64, {3, 3}, {0.5, 0, 4, 0, 1, 2, 0, 0, 1}));
  const sk::DerivativeOptions across{
      .dx = 1, .dy = 0, .size = 5, .dtype = i16, .scale = 2, .delta = 1, .border = "reflect"};
  const sk::WarpOptions shifted{
      .size = {{30, 20}}, .interpolation = "nearest", .border = "constant", .value = {77}, .inverse = true};
  const sk::TensorOptions boxed{.size = {{8, 8}},
                                .color = sk::Color::rgb,
                                .fit = "letterbox",
                                .anchor = "top_left",
                                .pad = {114},
                                .interpolation = "area",
                                .scale = {1.0 / 255},
                                .mean = {0.1, 0.2, 0.3},
                                .std = {0.5},
                                .layout = "nhwc",
                                .dtype = f32};
  return {
      {"gaussian_blur",
       sk::gaussian_blur(bgr, sk::GaussianOptions{.size = {5, 3}, .sigma = 2, .sigma_y = 1, .border = "replicate"})},
      {"box_filter",
       sk::box_filter(gray, sk::BoxOptions{.size = 3, .normalize = false, .dtype = i32, .border = "constant"})},
      {"median_blur", sk::median_blur(gray, sk::MedianOptions{.size = 5})},
      {"sobel", sk::sobel(gray, across)},
      {"scharr", sk::scharr(gray, {.dy = 1, .dtype = f32, .scale = 0.5, .delta = 2, .border = "replicate"})},
      {"laplacian", sk::laplacian(gray, {.size = 3, .dtype = i16, .scale = 2, .delta = 9, .border = "constant"})},
      {"filter2d", sk::filter2d(gray, sk::Tensor::of(f64, {2, 3}, {1, 2, 0, 0, -1, 1}),
                                sk::FilterOptions{.dtype = f32, .delta = 4, .border = "constant"})},
      {"sep_filter2d", sk::sep_filter2d(gray, {1, 2, 1}, {-1, 0, 2}, {.dtype = i16, .delta = 4, .border = "reflect"})},
      {"erode", sk::erode(gray, {.size = sk::Window(3, 5), .shape = "cross", .iterations = 2, .border = "replicate"})},
      {"dilate", sk::dilate(gray, sk::MorphologyOptions{.size = 5, .shape = "ellipse"})},
      {"morphology_ex", sk::morphology_ex(gray, "gradient", {.iterations = 2, .border = "reflect"})},
      {"resize", sk::resize(bgr, {20, 10}, sk::ResizeOptions{.interpolation = "cubic"})},
      {"half", sk::resize(gray, 0.5, {.interpolation = "area"})},
      {"crop", sk::crop(bgr, 3, 5, {10, 6})},
      {"transpose", sk::transpose(gray)},
      {"rotate", sk::rotate(gray, 90)},
      {"pad",
       sk::pad(bgr, {.top = 1, .bottom = 2, .left = 3, .right = 4, .border = "constant", .value = {9, 99, 199}})},
      {"concat", sk::concat({gray, mirror}, 0)},
      {"warp_affine", sk::warp_affine(gray, shift, shifted)},
      {"warp_perspective", sk::warp_perspective(gray, squeeze, {.size = {{16, 16}}, .border = "wrap"})},
      {"remap", sk::remap(gray, real, other, {.interpolation = "linear", .border = "replicate", .value = {1}})},
      {"boxed", sk::to_tensor(bgr, boxed)},
      {"centred", sk::to_tensor(bgr, {.size = {{6, 4}}, .preset = "imagenet", .fit = "center_crop", .keep = 0.5})},
  };
}

Steps whole_pictures_and_time() {
  const auto [bgr, gray, real, mirror, other, bright] = Pictures();
  const sk::Value corners = sk::good_features_to_track(
      gray, sk::CornerOptions{.limit = 1, .quality = 0.1, .distance = 3, .size = 5, .harris = true});
  return {
      {"reduce_sum", sk::reduce_sum(bgr)},
      {"reduce_mean", sk::reduce_mean(bgr)},
      {"reduce_min", sk::reduce_min(bgr)},
      {"reduce_max", sk::reduce_max(bgr)},
      {"reduce_norm", sk::reduce_norm(gray, "l1")},
      {"count_non_zero", sk::count_non_zero(bright)},
      {"histogram", sk::histogram(gray, sk::HistogramOptions{.bins = 8, .low = 16, .high = 240})},
      {"normalize", sk::normalize(gray, sk::NormalizeOptions{.norm = "min_max", .alpha = 1, .beta = 5, .dtype = f32})},
      {"equalize_hist", sk::equalize_hist(gray)},
      {"canny", sk::canny(gray, sk::CannyOptions{.low = 400, .high = 900, .size = 5, .l2 = true})},
      {"bilateral_filter", sk::bilateral_filter(gray, {.size = 5, .sigma_color = 30, .sigma_space = 3})},
      {"integral", sk::integral(gray, f64)},
      {"pyr_down", sk::pyr_down(gray)},
      {"pyr_up", sk::pyr_up(gray)},
      {"connected_components", sk::connected_components(bright, 4)},
      {"corners", corners},
      {"optical_flow", sk::optical_flow(gray, corners, sk::FlowOptions{.size = 9, .levels = 1})},
      {"subtract_background",
       sk::subtract_background(gray, {.method = "mog2", .history = 10, .threshold = 20, .shadows = false})},
      {"previous", sk::previous(gray)},
      {"every", sk::every(gray, 2)},
      {"hold", sk::hold(sk::every(gray, 2))},
      {"record", sk::step("record", {{"in.low", sk::reduce_min(bgr)}, {"in.high", sk::reduce_max(bgr)}})},
  };
}

void use_operators() {
  const sk::Value& x = frame;
  const std::vector<sk::Value> steps{x + 200, x - 1, -x,      x * 0.5,  x / 4,   x & 6,    x | 1,
                                     x ^ 4,   ~x,    x < 100, x <= 100, x > 100, x >= 100, sk::latest(x + 1)};
  const std::vector<int> wanted{255, 99, 0, 50, 25, 4, 101, 96, 155, 0, 255, 0, 255, 101};
  const sk::Result result = sk::compile({{x}, steps}, {.backends = {"opencv"}})({gray_image(100)});
  for (std::size_t i = 0; i < steps.size(); ++i) check(first_pixel(result[steps[i]]) == wanted[i], std::to_string(i));
}

}

void use_image_ops() {
  for (const Steps& steps : {pointwise(), filters_and_geometry(), whole_pictures_and_time()})
    check_same_as_file("image_ops.yaml", {frame}, steps);
  use_operators();
}
