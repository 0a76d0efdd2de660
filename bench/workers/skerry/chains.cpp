#include "../settings.hpp"
#include "graphs.hpp"
#include "skerry/ops/color.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/sampling.hpp"

namespace bench {
namespace {

using namespace skerry;

Value gray(const Value& picture) { return convert_color(picture, Color::gray); }
Value smooth(const Value& picture) { return gaussian_blur(picture, {.size = 5}); }

std::pair<Value, Value> gradient(const Value& picture) {
  return {sobel(picture, {.dx = 1, .dtype = DType::f32}), sobel(picture, {.dy = 1, .dtype = DType::f32})};
}

Value pointwise(const In& in) { return (((in.a + in.b) - in.a) & in.b) ^ in.a ^ in.b; }

Value edges(const In& in) {
  const auto [dx, dy] = gradient(smooth(gray(in.a)));
  return cast(magnitude(dx, dy), DType::u8);
}

Value harris(const In& in) {
  const auto [dx, dy] = gradient(in.a);
  const Value xx = box_filter(dx * dx, {.size = 3});
  const Value yy = box_filter(dy * dy, {.size = 3});
  const Value xy = box_filter(dx * dy, {.size = 3});
  return ((xx * yy) - (xy * xy)) - ((xx + yy) * (xx + yy) * harris_k);
}

Value preprocess(const In& in) {
  return to_tensor(in.a, {.size = Size{tensor_side, tensor_side}, .preset = "ultralytics"});
}

Value sharpen(const In& in) { return add_weighted(in.a, smooth(in.a), {.alpha = 1.5, .beta = -0.5}); }

Value morphology(const In& in) {
  return morphology_ex(morphology_ex(threshold(in.a, {.value = 128}), "open"), "close");
}

Value color_key(const In& in) {
  const RangeOptions green{{key_low.begin(), key_low.end()}, {key_high.begin(), key_high.end()}};
  return select(in_range(convert_color(in.a, Color::hsv), green), in.b, in.a);
}

Value large_blur(const In& in) { return gaussian_blur(in.a, {.size = 31}); }

Value motion(const In& in) { return dilate(threshold(smooth(abs_diff(gray(in.a), gray(in.b))), {.value = 25})); }

Value thumbnail(const In& in) {
  return resize(in.a, {thumbnail_width, thumbnail_height}, {.interpolation = "linear_antialias"});
}

Value crops(const In& in) {
  return to_tensor(in.a, in.b, {.size = Size{crop_side, crop_side}, .color = Color::rgb, .scale = {1.0 / 255}});
}

Value binarize(const In& in) { return threshold(smooth(gray(in.a)), {.otsu = true}); }

Value adaptive(const In& in) {
  const Value page = gray(in.a);
  return (box_filter(page, {.size = 15, .border = "replicate"}) - page) < 5;
}

Value composite(const In& in) { return blend(in.a, in.b, gaussian_blur(in.c, {.size = 5})); }

Value denoise(const In& in) {
  return lut(median_blur(in.a, {.size = 3}), constant(Tensor::of(DType::u8, {256}, gamma_table())));
}

}

const Graphs& chains() {
  static const Graphs all{{"pointwise", pointwise},   {"edges", edges},           {"harris", harris},
                          {"preprocess", preprocess}, {"sharpen", sharpen},       {"morphology", morphology},
                          {"color_key", color_key},   {"large_blur", large_blur}, {"motion", motion},
                          {"thumbnail", thumbnail},   {"crops", crops},           {"binarize", binarize},
                          {"adaptive", adaptive},     {"composite", composite},   {"denoise", denoise}};
  return all;
}

Value long_chain(const Value& picture, int length, int period) {
  const std::array<Value (*)(const Value&), 5> stencils{
      smooth, [](const Value& x) { return dilate(x); }, [](const Value& x) { return box_filter(x, {.size = 3}); },
      [](const Value& x) { return median_blur(x, {.size = 3}); }, [](const Value& x) { return sobel(x, {.dx = 1}); }};
  const std::array<Value (*)(const Value&, const Value&), 3> pointwise_ops{
      [](const Value& x, const Value& y) { return add_weighted(x, y, {.alpha = 0.7, .beta = 0.3}); }, abs_diff,
      [](const Value& x, const Value& y) { return x + y; }};
  Value last = picture;
  for (int i = 0; i < length; ++i)
    last = i % period == 0 ? stencils[i / period % stencils.size()](last)
                           : pointwise_ops[i % pointwise_ops.size()](last, picture);
  return last;
}

}  // namespace bench
