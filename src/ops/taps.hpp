// Resampling filters: which source pixels (taps) each output pixel reads, and their weights. Both backends use these.
#pragma once

#include <span>

#include "ops/sampling.hpp"

namespace skerry {

/// Whether a mode's filter widens when downscaling, to average all that an output pixel covers. Such modes convert YUV
/// first and, where they filter in Pillow's order, round to integers between the horizontal and the vertical filter.
inline bool is_wide(Interpolation mode) { return mode >= Interpolation::area; }

/// The mode for a rotated region, which is sampled at single points.
Interpolation at_points(Interpolation mode);
/// The taps along one axis of such a mode: 1, 2 or 4.
int point_taps(Interpolation mode);

/// The parameter a of Keys' cubic convolution, as OpenCV has it. Pillow's is -0.5.
inline constexpr float opencv_cubic_slope = -0.75F;

/// Pillow's weights have this many binary places, which decide where a sum that lies halfway between two levels goes.
inline constexpr int pillow_weight_bits = 22;

/// The weights of resampling along one axis. Each output pixel mixes a window of neighbours that lies inside the
/// source; the weight of what would lie outside is folded into it.
class AxisFilter {
 public:
  /// `axis` is 0 for x and 1 for y. `to_source` is axis-aligned.
  AxisFilter(const Transform& to_source, int axis, Size source, Interpolation mode);
  /// For one pixel of a rotated region, whose centre falls on `centre`.
  static AxisFilter at(double centre, int length, Interpolation mode);

  /// The window's length. Unless the mode is wide, it may exceed the source's, with weights of 0 there.
  int taps() const { return taps_; }
  /// Fills in the weights of output pixel `i`, and returns the window's first pixel.
  int weigh(int i, std::span<float> weights) const;
  /// Where its centre falls, with the first source pixel's centre at 0, rounded as in OpenCV.
  float position(int i) const;

 private:
  AxisFilter(double origin, double step, int length, Interpolation mode, bool shrinks);
  int window_from(double first) const;
  int weigh_linear(int i, std::span<float> weights) const;
  int weigh_cubic(int i, std::span<float> weights) const;
  int weigh_area(double start, std::span<float> weights) const;
  int weigh_antialiased(double centre, std::span<float> weights) const;

  double origin_;
  double step_;
  int length_;
  Interpolation mode_;
  int taps_;
};

/// From the frame's pixels to those of one of its planes. Chroma is sited at the centre.
Transform to_plane(const PixelFormat& format, int plane);

}
