#pragma once

#include <gmock/gmock.h>

#include <vector>

#include "skerry/region.hpp"
#include "skerry/tensor.hpp"

namespace skerry::test {

inline Tensor floats(const Shape& shape, const std::vector<double>& numbers) {
  return Tensor::of(DType::f32, shape, numbers);
}

inline std::vector<double> numbers_of(const Box& box) { return {box.x1, box.y1, box.x2, box.y2}; }

inline std::vector<double> numbers_of(std::span<const Point> points) {
  std::vector<double> numbers;
  for (const Point point : points) numbers.insert(numbers.end(), {point.x, point.y});
  return numbers;
}

inline auto near(const std::vector<double>& numbers, double bound = 1e-3) {
  return testing::Pointwise(testing::DoubleNear(bound), numbers);
}

}
