// Reads a model's outputs, whatever their element type.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "skerry/tensor.hpp"

namespace skerry {

/// The tensor itself if it is packed `f32`, or else a converted copy.
inline Tensor as_floats(const Tensor& tensor) {
  if (tensor.dtype() == DType::f32) return tensor.packed();
  Tensor floats(DType::f32, tensor.shape());
  std::ranges::copy(tensor.numbers(), floats.values<float>().begin());
  return floats;
}

/// From 0 to 1, but for the rounding of a model in half precision or with quantised outputs.
inline bool is_probability(float score) { return score >= -0.02F && score <= 1.02F; }

/// Nothing for a number that no `int` holds, NaN included.
inline std::optional<int> as_class(double number) {
  if (std::abs(number) < std::numeric_limits<int>::max()) return static_cast<int>(std::lround(number));
  return std::nullopt;
}

}
