#include "cases.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/reductions.hpp"
#include "support/targets.hpp"

namespace skerry::test {
namespace {

using Outputs = std::vector<Expected>;
using In = const Value&;
using enum DType;

Outputs arithmetic(In a, In b) {
  return {a + b,
          a - b,
          a * b,
          a / b,
          abs_diff(a, b),
          min(a, b),
          a + 2.5,
          300 - a,
          a * 0.3,
          a / 7,
          a / 0,
          abs_diff(a, 300),
          max(a, 9),
          blend(a, b, 0.3),
          subtract(a, b, {f32}),
          cast(a, u8),
          cast(a, i32, {1000, -100000}),
          cast(a, i16, {.scale = 0.5})};
}

Outputs masks(In a, In b) {
  return {a > b,
          a <= 17.5,
          compare(a, 3, "ne"),
          100 < a,
          select(a >= b, a, 7),
          threshold(a, {.value = 99.5, .max = 70}),
          threshold(a, {.value = -3, .type = "trunc"}),
          threshold(a, {.value = 50, .type = "to_zero_inv"}),
          in_range(a, {{20}, {200.5}})};
}

Outputs channels(In a, In b) {
  std::vector<double> table(256);
  for (int i = 0; i < 256; ++i) table[i] = (i * 7) % 256;
  const double ties = only_on("halide").target == "cpu" ? 0 : 1;
  const Value green = split(a)["1"];
  return {(a & b) ^ (~a | 5),
          a + scalars({1, -20, 300}),
          merge({split(b)["2"], green}),
          mask(b, green > 128),
          blend(a, b, cast(green, f32, {.scale = 1 / 255.0})),
          lut(a - b, scalars(table)),
          add_weighted(a, b, {1.5, -0.5, 3}),
          {add_weighted(a, b, {0.7, 0.3}), ties},
          {add_weighted(a, b, {0.3, 0.6, 1.7}), 1},
          add_weighted(a, b, {1000, -3, 5, i32}),
          {cast(a, u8, {1.3, -20.2}), 1}};
}

Outputs angles(In a, In b) {
  return {sqrt(abs(a)),
          {exp(a / 200), 1e-4},
          {magnitude(a, b), 1e-4},
          {phase(a, b), 1e-5},
          {polar_to_cart(1, a / 50)["x"], 2e-5},
          {sin(a, {.degrees = true}), 2e-5}};
}

Outputs blurs(In a, In /*b*/) {
  return {gaussian_blur(a, {3}),
          gaussian_blur(a, {.size = {5, 7}, .border = "reflect"}),
          gaussian_blur(a, {21}),
          gaussian_blur(a, {.sigma = 1.3, .border = "constant"}),
          box_filter(a, {3}),
          box_filter(a * 2, {{2, 1}}),
          box_filter(a, {.size = {15, 11}, .border = "replicate"}),
          box_filter(a, {.size = {41, 43}, .normalize = false, .dtype = i32, .border = "constant"})};
}

Outputs derivatives(In a, In b) {
  return {sobel(a, {.dx = 1, .dtype = i16}),
          sobel(a, {.dx = 1, .dy = 2, .size = 5, .dtype = f32, .border = "constant"}),
          scharr(a, {.dy = 1}),
          laplacian(a, {.dtype = i16}),
          laplacian(a, {.size = 5, .dtype = f32}),
          filter2d(b, Tensor::of(f32, {2, 3}, {0, -1, 2, -1, 5, -3}), {.delta = 4}),
          sep_filter2d(b, {100, 28, -27, 7, 3}, {-9, 97, 1, -2}, {.dtype = f32}),
          {sep_filter2d(b, {0.2, 0.5, 0.3}, {0.6, 0.4}), 1},
          {box_filter(a, {4}), 1}};
}

Outputs ranks(In a, In b) {
  return {erode(a),
          dilate(a, {.size = {14, 13}}),
          erode(a, {.size = 7, .shape = "ellipse"}),
          dilate(b, {.size = {4, 3}, .shape = "cross", .border = "reflect_101"}),
          morphology_ex(b, "top_hat", {.iterations = 2}),
          median_blur(a, {3}),
          median_blur(b, {5})};
}

Outputs float_filters(In a, In /*b*/) {
  return {{gaussian_blur(a, {7}), 2e-3}, {gaussian_blur(a, {{61, 3}}), 2e-3},
          {box_filter(a, {11}), 2e-3},   {sobel(a, {.dy = 1, .scale = 0.25}), 2e-3},
          median_blur(a, {3}),           erode(a)};
}

/// Small windows on wide elements that are computed, and not read.
Outputs wide_boxes(In a, In b) {
  const Value product = cast(a, f32) * cast(b, f32);
  return {box_filter(product, {.normalize = false}),
          box_filter(product + 1, {.size = {2, 4}, .normalize = false, .border = "constant"}),
          dilate(cast(merge({a, b}), f32)), flip(erode(product))};
}

Outputs reductions(In a, In b) {
  return {{reduce_sum(a), 1e-5},  {reduce_mean(a - b), 1e-9}, reduce_min(a),        reduce_max(a),
          {reduce_norm(a), 1e-6}, reduce_norm(a, "inf"),      count_non_zero(a - b)};
}

Outputs levels(In a, In b) {
  const Value gray = split(a)["0"] / 2;
  return {histogram(a),
          equalize_hist(gray),
          threshold(gray, {.otsu = true}),
          b - reduce_mean(b),
          {normalize(gray, {"min_max", 0, 255}), 1}};
}

const bool added = [] {
  const auto of = PixelFormat::plain;
  std::vector<OpCase> cases{{"channels", of(3, u8), channels},
                            {"angles", of(1, f32), angles},
                            {"blurs_u8", of(3, u8), blurs},
                            {"derivatives", of(1, u8), derivatives},
                            {"ranks_u8", of(3, u8), ranks},
                            {"float_filters", of(2, f32), float_filters},
                            {"wide_boxes", of(1, u8), wide_boxes},
                            {"levels", of(3, u8), levels},
                            {"filters_u16", of(1, u16), [](In a, In) {
                               return Outputs{gaussian_blur(a, {3}), gaussian_blur(a, {11}), {box_filter(a, {5}), 1}};
                             }}};
  for (const PixelFormat format : {of(3, u8), of(1, u16), of(4, i16), of(1, i32), of(2, f32)}) {
    const std::string dtype(to_string(format.dtype));
    cases.push_back({"arithmetic_" + dtype, format, arithmetic});
    cases.push_back({"masks_" + dtype, format, masks});
    cases.push_back({"reductions_" + dtype, format, reductions});
  }
  return add_cases(cases);
}();

}  // namespace
}  // namespace skerry::test
