#pragma once

#include <span>

#include "ops/sampling.hpp"

namespace skerry {

/// Whether a mode averages over all that an output pixel covers. Such modes convert YUV first, and keep integer pixels
/// between their two passes where the order is Pillow's.
inline bool is_wide(Interpolation mode) { return mode >= Interpolation::area; }

/// The mode for a turned region, which is sampled at single points.
Interpolation at_points(Interpolation mode);
/// The pixels along one axis that such a mode mixes: 1, 2 or 4.
int point_taps(Interpolation mode);

/// OpenCV's cubic filter has this slope at a distance of one pixel.
inline constexpr float opencv_cubic_slope = -0.75F;

/// The weights of resampling along one axis. Each output pixel mixes a window of neighbours that lies inside the
/// source; the weight of what would lie outside is folded into it.
class AxisFilter {
 public:
  /// `axis` is 0 for x and 1 for y. `to_source` is axis-aligned.
  AxisFilter(const Transform& to_source, int axis, Size source, Interpolation mode);
  /// For one pixel of a turned region, whose centre falls on `centre`.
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
