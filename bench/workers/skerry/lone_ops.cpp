#include "../settings.hpp"
#include "graphs.hpp"
#include "skerry/ops/color.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/reductions.hpp"

namespace bench {
namespace {

using namespace skerry;

Graphs pointwise_ops() {
  return {
      {"add", [](const In& in) { return in.a + in.b; }},
      {"subtract", [](const In& in) { return in.a - in.b; }},
      {"abs_diff", [](const In& in) { return abs_diff(in.a, in.b); }},
      {"min", [](const In& in) { return min(in.a, in.b); }},
      {"max", [](const In& in) { return max(in.a, in.b); }},
      {"bitwise_and", [](const In& in) { return in.a & in.b; }},
      {"bitwise_or", [](const In& in) { return in.a | in.b; }},
      {"bitwise_xor", [](const In& in) { return in.a ^ in.b; }},
      {"add_scalar", [](const In& in) { return in.a + scalars({10, 20, 30}); }},
      {"add_f32", [](const In& in) { return in.a + in.b; }},
      {"multiply", [](const In& in) { return multiply(in.a, in.b, {.scale = 1.0 / 255}); }},
      {"divide", [](const In& in) { return divide(in.a, in.b, {.scale = 64}); }},
      {"abs", [](const In& in) { return abs(in.a); }},
      {"bitwise_not", [](const In& in) { return ~in.a; }},
      {"add_weighted", [](const In& in) { return add_weighted(in.a, in.b, {.alpha = 0.7, .beta = 0.3}); }},
      {"blend", [](const In& in) { return blend(in.a, in.b, in.c); }},
      {"cast_f32", [](const In& in) { return cast(in.a, DType::f32, {.scale = 1.0 / 255}); }},
      {"cast_u8", [](const In& in) { return cast(in.a, DType::u8); }},
      {"sqrt", [](const In& in) { return sqrt(in.a); }},
      {"magnitude", [](const In& in) { return magnitude(in.a, in.b); }},
      {"phase", [](const In& in) { return phase(in.a, in.b); }},
      {"cart_to_polar", [](const In& in) { return cart_to_polar(in.a, in.b); }},
      {"polar_to_cart", [](const In& in) { return polar_to_cart(in.a, in.b); }},
      {"compare", [](const In& in) { return in.a > in.b; }},
      {"select", [](const In& in) { return select(in.a, in.b, in.c); }},
      {"mask", [](const In& in) { return mask(in.a, in.b); }},
      {"threshold", [](const In& in) { return threshold(in.a, {.value = 128}); }},
      {"in_range", [](const In& in) { return in_range(in.a, {{40, 60, 80}, {160, 180, 200}}); }},
      {"lut", [](const In& in) { return lut(in.a, constant(Tensor::of(DType::u8, {256}, gamma_table()))); }},
      {"split", [](const In& in) { return split(in.a); }},
      {"extract_channel", [](const In& in) { return extract_channel(in.a, 1); }},
      {"merge", [](const In& in) { return merge({in.a, in.b, in.c}); }},
  };
}

Graphs geometry_ops() {
  return {
      {"crop", [](const In& in) { return crop(in.a, 100, 50, {400, 300}); }},
      {"flip_horizontal", [](const In& in) { return flip(in.a); }},
      {"flip_vertical", [](const In& in) { return flip(in.a, "vertical"); }},
      {"transpose", [](const In& in) { return transpose(in.a); }},
      {"rotate", [](const In& in) { return rotate(in.a, 90); }},
      {"pad", [](const In& in) { return pad(in.a, {16, 16, 16, 16, "reflect_101"}); }},
      {"concat", [](const In& in) { return concat({in.a, in.b}, 1); }},
      {"resize_nearest", [](const In& in) { return resize(in.a, {800, 450}, {"nearest"}); }},
      {"resize_linear", [](const In& in) { return resize(in.a, {800, 450}, {"linear"}); }},
      {"resize_cubic", [](const In& in) { return resize(in.a, {800, 450}, {"cubic"}); }},
      {"resize_area", [](const In& in) { return resize(in.a, {800, 450}, {"area"}); }},
      {"resize_half", [](const In& in) { return resize(in.a, 0.5, {"area"}); }},
      {"resize_up", [](const In& in) { return resize(in.a, 1.5); }},
      {"warp_affine", [](const In& in) { return warp_affine(in.a, constant(Tensor::of(DType::f64, {2, 3}, affine))); }},
      {"warp_perspective",
       [](const In& in) { return warp_perspective(in.a, constant(Tensor::of(DType::f64, {3, 3}, perspective))); }},
      {"remap", [](const In& in) { return remap(in.a, in.b, in.c); }},
  };
}

Graphs color_ops() {
  return {
      {"bgr_to_gray", [](const In& in) { return convert_color(in.a, Color::gray); }},
      {"gray_to_bgr", [](const In& in) { return convert_color(in.a, Color::bgr); }},
      {"bgr_to_rgb", [](const In& in) { return convert_color(in.a, Color::rgb); }},
      {"bgr_to_bgra", [](const In& in) { return convert_color(in.a, Color::bgra); }},
      {"bgr_to_hsv", [](const In& in) { return convert_color(in.a, Color::hsv); }},
      {"hsv_to_bgr", [](const In& in) { return convert_color(in.a, Color::bgr); }},
      {"bgr_to_lab", [](const In& in) { return convert_color(in.a, Color::lab); }},
      {"bgr_to_yuv", [](const In& in) { return convert_color(in.a, Color::yuv); }},
      {"bgr_to_i420", [](const In& in) { return convert_color(in.a, Color::i420); }},
      {"i420_to_bgr", [](const In& in) { return convert_color(in.a, Color::bgr); }},
      {"nv12_to_bgr", [](const In& in) { return convert_color(in.a, Color::bgr); }},
      {"bayer_to_bgr", [](const In& in) { return convert_color(in.a, Color::bgr, {"bayer_rggb"}); }},
  };
}

Graphs filter_ops() {
  return {
      {"box_3", [](const In& in) { return box_filter(in.a, {.size = 3}); }},
      {"box_15", [](const In& in) { return box_filter(in.a, {.size = 15}); }},
      {"box_f32", [](const In& in) { return box_filter(in.a, {.size = 5}); }},
      {"gaussian_3", [](const In& in) { return gaussian_blur(in.a, {.size = 3}); }},
      {"gaussian_5", [](const In& in) { return gaussian_blur(in.a, {.size = 5}); }},
      {"gaussian_11", [](const In& in) { return gaussian_blur(in.a, {.size = 11}); }},
      {"gaussian_f32", [](const In& in) { return gaussian_blur(in.a, {.size = 7}); }},
      {"median_3", [](const In& in) { return median_blur(in.a, {.size = 3}); }},
      {"median_5", [](const In& in) { return median_blur(in.a, {.size = 5}); }},
      {"filter2d", [](const In& in) { return filter2d(in.a, Tensor::of(DType::f32, {3, 3}, emboss)); }},
      {"sep_filter2d",
       [](const In& in) { return sep_filter2d(in.a, {taps.begin(), taps.end()}, {taps.begin(), taps.end()}); }},
      {"sobel", [](const In& in) { return sobel(in.a, {.dx = 1, .dtype = DType::i16}); }},
      {"scharr", [](const In& in) { return scharr(in.a, {.dx = 1, .dtype = DType::f32}); }},
      {"laplacian", [](const In& in) { return laplacian(in.a, {.dtype = DType::i16}); }},
      {"erode_3", [](const In& in) { return erode(in.a); }},
      {"dilate_15", [](const In& in) { return dilate(in.a, {.size = 15}); }},
      {"dilate_ellipse", [](const In& in) { return dilate(in.a, {.size = 7, .shape = "ellipse"}); }},
      {"morphology_gradient", [](const In& in) { return morphology_ex(in.a, "gradient"); }},
  };
}

Graphs reduction_ops() {
  return {
      {"reduce_sum", [](const In& in) { return reduce_sum(in.a); }},
      {"reduce_mean", [](const In& in) { return reduce_mean(in.a); }},
      {"reduce_min", [](const In& in) { return reduce_min(in.a); }},
      {"reduce_max", [](const In& in) { return reduce_max(in.a); }},
      {"reduce_norm", [](const In& in) { return reduce_norm(in.a); }},
      {"count_non_zero", [](const In& in) { return count_non_zero(in.a); }},
      {"histogram", [](const In& in) { return histogram(in.a); }},
      {"normalize", [](const In& in) { return normalize(in.a, {.norm = "min_max", .alpha = 20, .beta = 200}); }},
      {"equalize_hist", [](const In& in) { return equalize_hist(in.a); }},
      {"threshold_otsu", [](const In& in) { return threshold(in.a, {.otsu = true}); }},
  };
}

}  // namespace

const Graphs& lone_ops() {
  static const Graphs all = [] {
    Graphs joined;
    for (const auto family : {pointwise_ops, geometry_ops, color_ops, filter_ops, reduction_ops})
      joined.merge(family());
    return joined;
  }();
  return all;
}

}  // namespace bench
