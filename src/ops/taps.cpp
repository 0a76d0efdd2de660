#include "ops/taps.hpp"

#include <algorithm>
#include <cmath>

#include "ops/color.hpp"

namespace skerry {
namespace {

template <class T>
T cubic(T distance, T slope) {
  const T x = std::abs(distance);
  if (x < 1) return ((((slope + 2) * x) - (slope + 3)) * x * x) + 1;
  return x < 2 ? (((((x - 5) * x) + 8) * x) - 4) * slope : 0;
}

/// What is not a number becomes `low`.
double bounded(double value, double low, double high) { return value > low ? std::min(value, high) : low; }

}

Interpolation at_points(Interpolation mode) {
  if (mode == Interpolation::cubic_antialias) return Interpolation::cubic;
  return is_wide(mode) ? Interpolation::linear : mode;
}

int point_taps(Interpolation mode) {
  if (mode == Interpolation::nearest) return 1;
  return at_points(mode) == Interpolation::cubic ? 4 : 2;
}

AxisFilter::AxisFilter(const Transform& to_source, int axis, Size source, Interpolation mode)
    : AxisFilter(to_source.m[(3 * axis) + 2], to_source.m[4 * axis], axis == 0 ? source.width : source.height, mode,
                 std::abs(to_source.m[0]) >= 1 && std::abs(to_source.m[4]) >= 1) {}

AxisFilter AxisFilter::at(double centre, int length, Interpolation mode) {
  return {centre, 0, length, at_points(mode), false};
}

AxisFilter::AxisFilter(double origin, double step, int length, Interpolation mode, bool shrinks)
    : origin_(origin), step_(step), length_(length), mode_(mode), taps_(point_taps(mode)) {
  if (!is_wide(mode)) return;
  double covered = std::ceil(taps_ * std::max(std::abs(step), 1.0));
  // Unless both axes shrink, OpenCV's area gives all but the first pixel's share to the second.
  if (mode == Interpolation::area) covered = shrinks ? std::ceil(std::abs(step)) + 1 : 2;
  taps_ = static_cast<int>(bounded(covered, 1, length));
}

float AxisFilter::position(int i) const {
  return static_cast<float>(bounded(origin_ + ((i + 0.5) * step_) - 0.5, -2, length_ + 1));
}

int AxisFilter::window_from(double first) const {
  return static_cast<int>(bounded(first, 0, std::max(0, length_ - taps_)));
}

int AxisFilter::weigh(int i, std::span<float> weights) const {
  if (mode_ == Interpolation::linear) return weigh_linear(i, weights);
  std::ranges::fill(weights, 0);
  const double start = origin_ + ((step_ < 0 ? i + 1 : i) * step_);
  if (mode_ == Interpolation::area) return weigh_area(start, weights);
  if (is_wide(mode_)) return weigh_antialiased(start + (std::abs(step_) / 2), weights);
  if (mode_ != Interpolation::nearest) return weigh_cubic(i, weights);
  weights[0] = 1;
  return window_from(start);
}

int AxisFilter::weigh_linear(int i, std::span<float> weights) const {
  const float at = std::clamp(position(i), 0.0F, static_cast<float>(length_ - 1));
  const int first = std::max(0, std::min(static_cast<int>(at), length_ - 2));
  weights[1] = at - static_cast<float>(first);
  weights[0] = 1 - weights[1];
  return first;
}

int AxisFilter::weigh_cubic(int i, std::span<float> weights) const {
  const float at = position(i);
  const int wanted = static_cast<int>(at + 2.0) - 3;
  const int first = window_from(wanted);
  for (int pixel = wanted; pixel < wanted + taps_; ++pixel)
    weights[std::clamp(pixel, 0, length_ - 1) - first] += cubic(static_cast<float>(pixel) - at, opencv_cubic_slope);
  return first;
}

int AxisFilter::weigh_area(double start, std::span<float> weights) const {
  const int first = window_from(start);
  double covered = 0;
  for (int k = 0; k < taps_; ++k) {
    double share = k == taps_ - 1 ? 1 : bounded((first + k + 1 - start) / std::abs(step_), 0, 1);
    // Where rounding alone puts the start in the pixel before, OpenCV's enlarging takes all from that pixel.
    if (taps_ == 2 && share > 0 && static_cast<float>(1 - share) == 1) share = 1;
    weights[k] = static_cast<float>(share - covered);
    covered = share;
  }
  return first;
}

// Pillow widens the filter by the scale, and cuts it off at the edges.
int AxisFilter::weigh_antialiased(double centre, std::span<float> weights) const {
  const bool is_cubic = mode_ == Interpolation::cubic_antialias;
  const double scale = std::max(std::abs(step_), 1.0);
  if (!(centre >= 0 && centre <= length_)) {
    (centre > 0 ? weights.back() : weights.front()) = 1;
    return window_from(centre);
  }
  const int first = window_from(centre - (scale * (is_cubic ? 2 : 1)) + 0.5);
  const double shrink = 1 / scale;
  const auto weight = [&](int k) {
    const double distance = (k + first - centre + 0.5) * shrink;
    return is_cubic ? cubic(distance, -0.5) : std::max(0.0, 1 - std::abs(distance));
  };
  double sum = 0;
  for (int k = 0; k < taps_; ++k) sum += weight(k);
  constexpr double one = 1 << pillow_weight_bits;
  const double factor = one / sum;
  for (int k = 0; k < taps_; ++k) {
    const double fixed = weight(k) * factor;
    weights[k] = static_cast<float>(static_cast<int>(fixed + std::copysign(0.5, fixed)) / one);
  }
  return first;
}

Transform to_plane(const PixelFormat& format, int plane) {
  const Size cover = subsampling(format, plane);
  return {{1.0 / cover.width, 0, 0, 0, 1.0 / cover.height, 0, 0, 0, 1}};
}

}
