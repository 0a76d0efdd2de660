#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "helpers.hpp"
#include "skerry/ops/reductions.hpp"

namespace skerry::test {
namespace {

using enum DType;
using testing::HasSubstr;
using In = const Values&;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

std::string reduced(const Tensor& tensor, const char* name, const Params& params = {}) {
  return result_of({tensor}, [&](In in) { return step(name, {in[0]}, params); });
}

TEST(Reductions, DropTheirAxis) {
  const Tensor levels = Tensor::of(u8, {2, 2}, {200, 100, 3, 4});
  EXPECT_EQ(reduced(levels, "reduce_sum", {{"axis", 1}}), "i64 2: 300 7");
  EXPECT_EQ(reduced(levels, "reduce_mean", {{"axis", 0}}), "f64 2: 101.5 52");
  EXPECT_EQ(reduced(levels, "reduce_min", {{"axis", -1}}), "u8 2: 100 3");
  EXPECT_EQ(reduced(levels, "reduce_norm", {{"axis", 1}}), "f64 2: 223.61 5");
  EXPECT_EQ(reduced(row(f16, {1, 2}), "reduce_mean", {{"axis", 0}}), "f16 scalar: 1.5");
  EXPECT_EQ(reduced(counting({2, 2, 2}), "reduce_sum", {{"axis", std::vector<double>{0, -1}}}), "i64 2: 10 18");
  EXPECT_THAT(reduced(levels, "reduce_max", {{"axis", 2}}), HasSubstr("no axis 2"));
}

TEST(Reductions, GiveOneF64WithoutAnAxis) {
  EXPECT_EQ(reduced(row(f32, {1, 2}), "reduce_sum"), "f64 scalar: 3");
  EXPECT_EQ(reduced(row(boolean, {1, 0, 1}), "reduce_sum"), "f64 scalar: 2");
  EXPECT_EQ(reduced(row(i64, {1e10, 5}), "reduce_max"), "f64 scalar: 1e+10");
  EXPECT_EQ(reduced(row(f16, {1, 2}), "reduce_mean"), "f64 scalar: 1.5");
  EXPECT_EQ(reduced(row(boolean, {1, 0, 1}), "count_non_zero"), "i32 scalar: 2");
}

TEST(Reductions, TakeEmptyTensors) {
  const Tensor none(f32, {0, 2});
  EXPECT_EQ(reduced(none, "reduce_sum", {{"axis", 0}}), "f32 2: 0 0");
  EXPECT_EQ(reduced(none, "reduce_mean", {{"axis", 0}}), "f32 2: nan nan");
  EXPECT_EQ(reduced(none, "reduce_max", {{"axis", 1}}), "f32 0:");
  EXPECT_EQ(reduced(none, "argmax", {{"axis", 1}}), "i64 0:");
  EXPECT_EQ(reduced(none, "softmax", {{"axis", 0}}), "f32 0x2:");
  EXPECT_THAT(reduced(none, "argmax"), HasSubstr("has no elements"));
  EXPECT_EQ(reduced(Tensor(f32, {1LL << 50, 2, 0}), "argmax", {{"axis", 1}}), "i64 1125899906842624x0:");
}

TEST(Reductions, FindTheFirstExtremeAtEveryLength) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const DType dtype : {i16, i64, f32, f64}) {
    for (const auto [rows, columns] : std::initializer_list<std::array<int, 2>>{
             {1, 1}, {7, 1}, {8, 1}, {9, 1}, {16, 1}, {83, 1}, {5, 3}, {7, 5}, {10, 9}, {4, 2051}}) {
      std::vector<double> numbers(6 * rows * columns);
      for (double& number : numbers) number = random() % 100 == 0 ? nan : static_cast<double>(random() % 40) - 20;
      const Tensor tensor = Tensor::of(dtype, {6, rows, columns}, numbers);
      numbers = tensor.numbers();
      for (const int sign : {1, -1}) {
        std::vector<double> indices;
        std::vector<double> values;
        for (int column = 0; column < 6 * columns; ++column) {
          const auto at = [&](int i) {
            return numbers[(((column / columns * rows) + i) * columns) + (column % columns)];
          };
          int best = 0;
          for (int i = 1; i < rows && !std::isnan(at(best)); ++i)
            if (std::isnan(at(i)) || sign * at(i) > sign * at(best)) best = i;
          indices.push_back(best);
          values.push_back(at(best));
        }
        EXPECT_EQ(reduced(tensor, sign > 0 ? "argmax" : "argmin", {{"axis", 1}}),
                  text_of(Tensor::of(i64, {6, columns}, indices)));
        EXPECT_EQ(reduced(tensor, sign > 0 ? "reduce_max" : "reduce_min", {{"axis", 1}}),
                  text_of(Tensor::of(dtype, {6, columns}, values)));
      }
    }
  }
}

TEST(TopK, KeepsTheOrderOfEqualOnes) {
  const auto field = [](const Tensor& tensor, int k, int axis, const char* name) {
    return result_of({tensor}, [&](In in) { return top_k(in[0], k, axis)[name]; });
  };
  const Tensor scores = row(f16, {1, 5, nan, 5, 7});
  EXPECT_EQ(field(scores, 4, -1, "values"), "f16 4: nan 7 5 5");
  EXPECT_EQ(field(scores, 9, -1, "indices"), "i64 5: 2 4 1 3 0");
  EXPECT_EQ(field(scores, 0, -1, "indices"), "i64 0:");
  EXPECT_EQ(field(Tensor::of(u8, {3, 2}, {1, 9, 3, 8, 2, 7}), 2, 0, "values"), "u8 2x2: 3 9 2 8");
}

TEST(Softmax, DoesNotOverflow) {
  const Tensor logits = Tensor::of(f32, {2, 2}, {1000, 1001, -1000, 1001});
  EXPECT_EQ(reduced(logits, "softmax"), "f32 2x2: 0.26894 0.73106 0 1");
  EXPECT_EQ(reduced(logits, "softmax", {{"axis", 0}}), "f32 2x2: 1 0.5 0 0.5");
}

TEST(Matmul, TakesVectorsAndBatches) {
  const auto product = [](const Shape& a, DType dtype, const Shape& b) {
    return result_of({counting(a), Tensor::of(dtype, b, counting(b).numbers())}, [](In in) { return op("@", in); });
  };
  for (const DType dtype : {i32, f32, f64}) {
    const std::string name(to_string(dtype));
    EXPECT_EQ(product({2, 3}, dtype, {3, 2}), name + " 2x2: 10 13 28 40");
    EXPECT_EQ(product({3}, dtype, {3}), name + " scalar: 5");
    EXPECT_EQ(product({2, 3}, dtype, {3}), name + " 2: 5 14");
    EXPECT_EQ(product({2}, dtype, {2, 2, 3}), name + " 2x3: 3 4 5 9 10 11");
    EXPECT_EQ(product({2, 1, 1, 2}, dtype, {2, 2, 1}), name + " 2x2x1x1: 1 3 3 13");
    EXPECT_EQ(product({1, 0}, dtype, {0, 2}), name + " 1x2: 0 0");
  }
  EXPECT_THAT(product({2, 3}, f32, {2, 3}), HasSubstr("3 columns and the second 2 rows"));
}

}
}
