#include <algorithm>

#include "sampling/pictures.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry::test {
namespace {

struct Case {
  std::string name;
  PixelFormat format;
  std::function<Value(Value)> build;
  double bound = 0;
  int least_side = 1;
};

void PrintTo(const Case& one, std::ostream* out) { *out << one.name; }

const PixelFormat gray = PixelFormat::of(Color::gray);
const PixelFormat bgr = PixelFormat::of(Color::bgr);
const PixelFormat floats = PixelFormat::of(Color::gray, DType::f32);
const PixelFormat deep = PixelFormat::of(Color::rgb, DType::u16);

Value turn() { return constant(Tensor::of(DType::f64, {2, 3}, {0.9, 0.31, -1.7, -0.27, 1.1, 2.2})); }
Value tilt() { return constant(Tensor::of(DType::f64, {3, 3}, {0.9, 0.3, -2, -0.2, 1.1, 2, 0.002, -0.001, 1})); }

/// From the output to the source. Its horizon crosses all but the smallest pictures.
Value beyond_horizon(const Value& x) {
  const Value map = constant(Tensor::of(DType::f64, {3, 3}, {9.1, 0.3, -2, -0.2, 11.3, 2, -0.0201, -0.0103, 1.0001}));
  return warp_perspective(x, map, {.border = "reflect", .inverse = true});
}

/// The noise, scaled to positions that 16 or 32 bits do not hold.
Value remap_far(const Value& x) { return remap(cast(x, DType::u8), x * 1e6, flip(x) * 300, {.border = "wrap"}); }

Value letterboxed(const Value& x) {
  return to_tensor(x, {.size = Size{70, 50}, .color = Color::rgb, .fit = "letterbox"});
}

std::function<Value(Value)> into(Color to, const ColorOptions& options = {}) {
  return [=](Value x) { return convert_color(x, to, options); };
}

PixelFormat real(Color color) { return PixelFormat::of(color, DType::f32); }

/// Floats have their meaning in a range of their own, to which `scale` brings the noise.
std::function<Value(Value)> shares_into(Color to, const ColorOptions& options = {},
                                        const std::vector<double>& scale = {0.004, 0.004, 0.004}) {
  return [=](Value x) { return convert_color(abs(x) * scalars(scale), to, options); };
}

std::vector<Case> cases() {
  return {
      {"tensor_i420", PixelFormat::of(Color::i420), letterboxed, 0.01},
      {"tensor_deep_nv12", PixelFormat::of(Color::nv12, DType::u16), letterboxed, 0.01},
      {"tensor_unsized", bgr, [](Value x) { return to_tensor(flip(~x), {.color = Color::rgb, .scale = {0.5}}); }},
      {"resize", bgr, [](Value x) { return resize(x, {45, 31}); }},
      {"resize_nearest", PixelFormat::of(Color::bgra), [](Value x) { return resize(x, 1.7, {"nearest"}); }},
      {"resize_deep", deep, [](Value x) { return resize(x, 0.3); }, 1},
      {"resize_floats", floats, [](Value x) { return resize(x, {70, 90}); }, 1e-3},
      {"resize_antialias", bgr, [](Value x) { return flip(resize(x, 0.6, {"cubic_antialias"}), "both"); }},
      {"resize_from_i420", PixelFormat::of(Color::i420), [](Value x) { return resize(x, 0.3); }},
      {"resize_and_back", bgr,
       [](Value x) { return x - step("resize", {resize(erode(x), 0.5, {"area"}), {"like", x}}); }},
      {"resize_cubic", bgr, [](Value x) { return resize(x, {45, 131}, {"cubic"}); }, 1},
      {"resize_area", floats, [](Value x) { return resize(x, {45, 31}, {"area"}); }, 0.01},
      {"crop", bgr, [](Value x) { return crop(convert_color(x, Color::rgb), 1, 2, {2, 1}); }, 0, 3},
      {"rotate", bgr, [](Value x) { return rotate(x, 90); }},
      {"rotate_back", floats, [](Value x) { return rotate(x, 270); }},
      {"rotate_gray", gray, [](Value x) { return transpose(x); }},
      {"rotate_deep", deep, [](Value x) { return rotate(x, 90); }},
      {"rotate_wide", real(Color::bgr), [](Value x) { return rotate(x, 90); }},
      {"pad", bgr, [](Value x) { return pad(x, {.top = 2, .right = 5, .value = {7, 8, 9}}); }},
      {"pad_reflect", gray, [](Value x) { return pad(x, {9, 1, 70, 3, "reflect_101"}); }},
      {"pad_wrap", bgr, [](Value x) { return pad(flip(x), {9, 1, 70, 3, "wrap"}); }},
      {"concat_rows", bgr, [](Value x) { return concat({x, flip(x)}, 0); }},
      {"concat_columns", bgr, [](Value x) { return concat({convert_color(x, Color::gray), x}, 1); }},
      {"concat_channels", bgr, [](Value x) { return concat({x, convert_color(x, Color::gray)}); }},
      {"warp_affine", bgr, [](Value x) { return warp_affine(x, turn(), {.value = {1, 2, 3}}); }},
      {"warp_nearest", gray, [](Value x) { return warp_affine(x, turn(), {Size{50, 20}, "nearest", "replicate"}); }},
      {"warp_reflect", gray, [](Value x) { return warp_affine(x, turn(), {.border = "reflect"}); }},
      {"warp_wrap", gray, [](Value x) { return warp_affine(x, turn(), {Size{50, 20}, "nearest", "wrap"}); }},
      {"warp_cubic", gray, [](Value x) { return warp_affine(x, turn(), {Size{90, 70}, "cubic", "reflect_101"}); }, 1},
      {"warp_perspective", gray, [](Value x) { return warp_perspective(x, tilt()); }},
      {"warp_horizon", gray, beyond_horizon},
      {"warp_cubic_constant", bgr,
       [](Value x) { return warp_affine(x, turn(), {.interpolation = "cubic", .value = {90}}); }, 1},
      {"warp_floats", real(Color::bgra), [](Value x) { return warp_affine(x, turn(), {.value = {-7}}); }, 1e-3},
      {"remap_far", floats, remap_far},
      {"warp_deep", deep, [](Value x) { return warp_affine(x, turn(), {.border = "replicate"}); }, 1},
      {"remap", floats, [](Value x) { return remap(x, x, flip(x), {.border = "replicate"}); }, 1e-3},
      {"from_i420", PixelFormat::of(Color::i420), into(Color::bgr)},
      {"from_deep_nv12", {Color::nv12, DType::u16, 3, YuvMatrix::bt709, YuvRange::full}, into(Color::gray)},
      {"to_nv12", PixelFormat::of(Color::rgb), into(Color::nv12)},
      {"to_i420", bgr, into(Color::i420)},
      {"nv12_to_i420", PixelFormat::of(Color::nv12), into(Color::i420)},
      {"i420_to_nv12", PixelFormat::of(Color::i420), into(Color::nv12)},
      {"to_lab", bgr, into(Color::lab)},
      {"from_lab", PixelFormat::of(Color::lab), into(Color::rgb)},
      {"real_hsv", real(Color::bgr), shares_into(Color::hsv), 1e-3},
      {"real_from_hsv", real(Color::hsv), shares_into(Color::rgb, {"hsv"}, {1.4, 0.004, 0.004}), 1e-4},
      {"real_yuv", real(Color::rgb), shares_into(Color::yuv), 1e-5},
      {"real_from_yuv", real(Color::yuv), shares_into(Color::bgr, {"yuv"}), 1e-5},
      {"real_lab", real(Color::bgr), shares_into(Color::lab), 0.6},
      {"real_from_lab", real(Color::lab), shares_into(Color::bgr, {"lab"}, {0.39, 0.4, -0.4}), 2e-3},
      {"to_alpha", floats, into(Color::rgba)},
      {"deep_gray", deep, into(Color::gray)},
      {"deep_yuv", deep, into(Color::yuv)},
      {"from_yuv", PixelFormat::of(Color::yuv), into(Color::rgb)},
      {"from_hsv", PixelFormat::of(Color::hsv), into(Color::bgr), 1},
      {"bayer", gray, into(Color::bgr, {"bayer_grbg"}), 0, 3},
  };
}

class Fused : public ::testing::TestWithParam<Case> {};
INSTANTIATE_TEST_SUITE_P(, Fused, ::testing::ValuesIn(cases()), [](const auto& test) { return test.param.name; });

TEST_P(Fused, AgreesWithOpenCvAndStaysInsideItsBuffers) {
  const Case& one = GetParam();
  Comparison comparison(graph_of(one.build));
  for (const Size size : {Size{1, 1}, {2, 7}, {3, 3}, {33, 2}, {64, 16}, {90, 62}, {131, 67}, {601, 403}}) {
    if (std::min(size.width, size.height) < one.least_side) continue;
    const Image picture = noise(one.format, size);
    for (const bool at_end : {false, true}) comparison.check({fenced(picture, at_end, at_end ? 0 : 12)}, {one.bound});
  }
}

}
}
