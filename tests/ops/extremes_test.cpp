// NaN, infinities and huge numbers, as pixels and as parameters: the backends agree, and give what the manual says.
#include <gmock/gmock.h>

#include <limits>

#include "cases.hpp"
#include "skerry/ops/filters.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/pointwise.hpp"
#include "skerry/ops/reductions.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::test {
namespace {

using Outputs = std::vector<Expected>;
using In = const Value&;
using enum DType;
using testing::ElementsAre;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

Outputs pointwise(In a, In b) {
  return {min(a, b),
          max(a, 0),
          min(0.5, a),
          max(nan, a),
          a + inf,
          abs_diff(a, nan),
          -1e10 - a,
          a * 3e38,
          a <= b,
          a >= 1e10,
          a > nan,
          compare(a, b, "ne"),
          threshold(a, {.value = 0.5, .max = 1e10, .type = "binary_inv"}),
          threshold(a, {.value = -40000, .type = "trunc"}),
          threshold(a, nan, {.type = "trunc"}),
          in_range(a, {{1e10}, {1e39}}),
          cast(a, u8),
          cast(a, i16),
          cast(a, i32, {.scale = -1e10}),
          pad(max(a, b), {.top = 1, .left = 2, .value = {1e10}})};
}

Outputs ranks(In a, In b) {
  return {erode(a),
          erode(a, {.size = 1}),
          dilate(a, {.size = {14, 2}}),
          dilate(b, {.size = 5, .shape = "ellipse"}),
          median_blur(b, {3}),
          reduce_min(a),
          reduce_max(a),
          reduce_norm(a, "inf"),
          count_non_zero(a)};
}

Outputs functions(In a, In b) {
  return {{exp(a / 200), 1e-4}, {sin(a), 1e-4}, {cos(a), 1e-4}, {phase(a, b), 1e-5}, {cast(magnitude(a, b), i16), 1}};
}

Outputs filters(In a, In /*b*/) {
  return {{gaussian_blur(a, {3}), 2e-3},
          {box_filter(a, {{11, 2}}), 2e-3},
          {laplacian(a, {.size = 5}), 0.1},
          {filter2d(a, Tensor::of(f32, {12, 12}, {0.01})), 2e-3},
          {sep_filter2d(a, {1, 0, 2}, {0.5, 0, 0, 1}, {.dtype = i16}), 1}};
}

/// The optimiser takes the results of filters for finite, and moves their constants into the next op.
Outputs after_filters(In a, In /*b*/) {
  const Value slope = sobel(a, {.dx = 1, .delta = -1000});
  return {max(sobel(a * 0, {.dx = 1, .delta = -1000}), 1e-5),
          compare(slope, slope, "ne"),
          abs(slope) >= 0,
          {max(abs(slope), 0), 2e-3},
          {cast(abs(slope), i16), 1},
          cast(cast(a, f32, {2, 1e10}), f32, {.offset = -1e10})};
}

Outputs huge_parameters(In a, In b) {
  return {sobel(a, {.dx = 1, .scale = 3e38}),
          sobel(a, {.dy = 1, .dtype = i32, .delta = 1e9}),
          {laplacian(a, {.size = 15, .dtype = i32}), 1},
          sep_filter2d(a, {1e10, -1e10}, {1, 1}),
          add_weighted(a, b, {3e38, 1}),
          warp_affine(a, constant(Tensor::of(f64, {2, 3}, {1, 0, 2, 0, 1, 1})), {.value = {1e10}})};
}

const bool added = [] {
  const auto of = PixelFormat::plain;
  const std::vector<double> not_finite{nan, -nan, inf, -inf};
  const std::vector<double> all{nan, -nan, inf, -inf, 1e10, -1e10, 3e38, -3e38, 0x1p31, 0};
  const std::vector<OpCase> cases{{"pointwise_f32", of(1, f32), pointwise, all},
                                  {"pointwise_i16", of(1, i16), pointwise, all},
                                  {"pointwise_i32", of(1, i32), pointwise, all},
                                  {"ranks", of(2, f32), ranks, all},
                                  {"functions", of(1, f32), functions, {nan, inf, -inf, -1e10, -3e38}},
                                  {"filters", of(1, f32), filters, not_finite},
                                  {"after_filters", of(1, f32), after_filters, not_finite},
                                  {"parameters", of(1, u8), huge_parameters}};
  return add_cases(cases, "FusedExtremes");
}();

TEST(Extremes, HaveTheMeaningsThatTheManualGives) {
  const Value x = input("x");
  const Tensor row = Tensor::of(f32, {1, 5}, {nan, 2, nan, nan, -1e10});
  const auto result = [&](const Value& output) {
    const Data data = compile({{x}, {output}}, {.backends = {"opencv"}})({row})[output];
    return (data.kind() == Kind::image ? data.image().tensor() : data.tensor()).numbers();
  };
  EXPECT_THAT(result(cast(x, i16)), ElementsAre(-32768, 2, -32768, -32768, -32768));
  EXPECT_THAT(result(max(x, 0)), ElementsAre(0, 2, 0, 0, 0));
  EXPECT_THAT(result(compare(x, x, "ne")), ElementsAre(255, 0, 255, 255, 0));
  EXPECT_THAT(result(threshold(x, {.value = 1, .type = "binary_inv"})), ElementsAre(255, 0, 255, 255, 255));
  EXPECT_THAT(result(erode(x, {.size = {2, 1}})), ElementsAre(inf, 2, 2, inf, -1e10));
  EXPECT_THAT(result(reduce_max(x)), ElementsAre(2));
  EXPECT_THAT(result(sep_filter2d(x, {0, 1, 0}, {1}, {.dtype = u8})), ElementsAre(0, 2, 0, 0, 0));
}

}  // namespace
}  // namespace skerry::test
