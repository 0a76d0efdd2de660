#pragma once

#include <vector>

// The weights of OpenCV's filters.

namespace skerry::halide {

using Weights = std::vector<double>;

/// They add up to 1. A sigma of 0 follows from the size.
Weights gaussian_weights(int size, double sigma);
/// Symmetric weights as whole numbers that add up to exactly 2^bits.
Weights in_fixed_point(const Weights& weights, int bits);
/// Sobel's weights along one axis, for a derivative of this order or, with 0, for smoothing.
Weights sobel_weights(int size, int order);
Weights scharr_weights(int order);

}  // namespace skerry::halide
