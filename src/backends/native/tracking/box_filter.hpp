// A Kalman filter for a box, in continuous time, so that one set of numbers serves every rate of detection.
//
// The centre and the sides each have a position and a velocity. Their noise grows with the box, so that neither the
// resolution nor the distance from the camera matters. A box's size is the square root of its area.
#pragma once

#include <array>

#include "skerry/region.hpp"

namespace skerry::tracking {

/// The centre's x and y, the width and the height.
using Coordinates = std::array<double, 4>;
/// One number for x and one for y.
using PerAxis = std::array<double, 2>;

/// A box as a detector gave it.
struct Measurement {
  Measurement(const Box& box, double score);

  Coordinates coordinates;
  /// A factor on its variances, which is 1 for the best score.
  double variance_factor;
};

/// The variances that differ from scene to scene. See `Scene`.
struct Noise {
  /// Of the speed of something new, in sizes a second.
  PerAxis speed{4, 4};
  /// Factors on those of acceleration, and of the detector's errors.
  PerAxis agility{1, 1};
  double detector = 1;
  /// Of a shift of the camera that is not yet known, in pixels.
  PerAxis camera{};
};

/// How a measurement differs from a filter's prediction, and the variances that the filter expects of that.
struct Innovation {
  Coordinates error;
  Coordinates variance;

  double normalized_square(std::size_t index) const { return error[index] * error[index] / variance[index]; }
  /// The Mahalanobis distance, squared.
  double squared_distance() const;
};

class BoxFilter {
 public:
  BoxFilter(const Measurement& first, const Noise& noise);

  Box box() const;
  /// Any measurement that is likely overlaps this, unless it is further from the box than `most_sizes`.
  Box gate(const Noise& noise, double most_sizes) const;
  /// In sizes a second.
  double speed(std::size_t axis) const { return axes_[axis].velocity / units_[axis]; }
  Innovation compare(const Measurement& measurement, const Noise& noise) const;
  /// By Student's t, since a detector's errors have heavy tails.
  double log_likelihood(const Measurement& measurement, const Noise& noise) const;
  /// What it would predict from its last measurement alone, which was that long ago: as if it had stopped or turned.
  BoxFilter without_momentum(double seconds, const Noise& noise) const;

  void predict(double seconds, const Noise& noise);
  /// A wild measurement counts for less.
  void update(const Measurement& measurement, const Noise& noise);
  /// Forgets all but the last measurement, which was that long ago, and takes its velocity from that and this one.
  void restart(const Measurement& measurement, double seconds, const Noise& noise);
  /// A box that nobody sees keeps its size.
  void freeze_size();
  /// For a camera's motion: an estimated shift, of which `velocity` goes on, or a known map.
  void shift(std::size_t axis, double pixels, double variance, double velocity);
  void transform(const Transform& motion);

 private:
  struct Axis {
    double position = 0;
    double velocity = 0;
    double position_variance = 0;
    double covariance = 0;
    double velocity_variance = 0;

    /// The two variances are what a second adds, to the position and to the velocity.
    void predict(double seconds, double drift, double acceleration);
    /// `error_variance` includes the position's own.
    void update(double error, double error_variance);
  };

  double detector_variance(std::size_t index, double variance_factor, const Noise& noise) const;
  void find_units();

  std::array<Axis, 4> axes_;
  Coordinates last_;
  /// What each coordinate's noise is in proportion to.
  Coordinates units_{};
};

}
