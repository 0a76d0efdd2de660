#include "backends/halide/compile/weights.hpp"

#include <cmath>
#include <numeric>

namespace skerry::halide {
namespace {

Weights normalised(Weights weights) {
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return weights;
}

}  // namespace

Weights gaussian_weights(int size, double sigma) {
  if (sigma == 0 && size <= 5) return normalised(sobel_weights(size, 0));
  if (sigma == 0 && size == 7) return normalised({2, 7, 14, 18, 14, 7, 2});
  if (sigma == 0 && size == 9) return normalised({4, 13, 30, 51, 60, 51, 30, 13, 4});
  if (sigma == 0) sigma = (0.15 * size) + 0.35;
  Weights weights;
  for (int x = -(size / 2); x <= size / 2; ++x)
    weights.push_back(x == 0 ? 1 : std::exp(-0.5 * x * x / (sigma * sigma)));
  return normalised(weights);
}

// Each rounding error is carried inwards, and the middle takes what is left.
Weights in_fixed_point(const Weights& weights, int bits) {
  Weights whole(weights.size());
  double error = 0;
  double left = std::ldexp(1, bits);
  for (std::size_t k = 0; k < weights.size() / 2; ++k) {
    const double wanted = std::ldexp(weights[k], bits) + error;
    whole[k] = std::rint(wanted);
    whole[weights.size() - 1 - k] = whole[k];
    error = wanted - whole[k];
    left -= 2 * whole[k];
  }
  whole[weights.size() / 2] = left;
  return whole;
}

Weights sobel_weights(int size, int order) {
  if (size == 1 && order > 0) size = 3;
  Weights weights{1};
  for (int step = 1; step < size; ++step) {
    const double sign = step <= order ? -1 : 1;
    weights.push_back(0);
    for (int k = step; k >= 0; --k) weights[k] = (sign * weights[k]) + (k > 0 ? weights[k - 1] : 0);
  }
  return weights;
}

Weights scharr_weights(int order) { return order == 0 ? Weights{3, 10, 3} : Weights{-1, 0, 1}; }

}  // namespace skerry::halide
