#include "backends/native/tracking/box_filter.hpp"

#include <algorithm>
#include <cmath>

namespace skerry::tracking {
namespace {

constexpr double square(double value) { return value * value; }

// Standard deviations, in sizes for the centre and as shares for the sides. docs/tracking.md says what they were fitted
// on. A width errs most, since limbs swing and things turn.
constexpr Coordinates detector_error{0.028, 0.028, 0.058, 0.032};
/// Within a second: a random walk of each position, and of each velocity.
constexpr Coordinates drift{0.05, 0.05, 0.06, 0.06};
constexpr Coordinates acceleration{0.33, 0.33, 0.06, 0.06};
constexpr double first_growth = 0.3;

/// The errors of a box that scores 0 are this many times those of one that scores 1.
constexpr double weakest_error = 4;
constexpr double degrees_of_freedom = 6;
constexpr double gate_deviations = 3.5;
/// The squared distance from which a measurement is wild.
constexpr double wild = 20;
/// A prediction's sides stay within this factor of the last ones seen.
constexpr double most_growth = 4;
/// Where something passes the frame's edge, or behind a wall, one side of its box stops or starts. So the sides'
/// velocities may change by this share of its own within a second.
constexpr double edge_share = 0.5;

}

Measurement::Measurement(const Box& box, double score)
    : coordinates{(double{box.x1} + box.x2) / 2, (double{box.y1} + box.y2) / 2, std::max(double{box.x2} - box.x1, 1e-6),
                  std::max(double{box.y2} - box.y1, 1e-6)},
      variance_factor(square(std::lerp(weakest_error, 1.0, score))) {}

double Innovation::squared_distance() const {
  double sum = 0;
  for (std::size_t index = 0; index < error.size(); ++index) sum += normalized_square(index);
  return sum;
}

void BoxFilter::Axis::predict(double seconds, double drift, double acceleration) {
  position += velocity * seconds;
  position_variance += seconds * (drift + 2 * covariance + seconds * (velocity_variance + seconds * acceleration / 3));
  covariance += seconds * (velocity_variance + seconds * acceleration / 2);
  velocity_variance += seconds * acceleration;
}

void BoxFilter::Axis::update(double error, double error_variance) {
  const double position_gain = position_variance / error_variance;
  const double velocity_gain = covariance / error_variance;
  position += position_gain * error;
  velocity += velocity_gain * error;
  velocity_variance -= velocity_gain * covariance;
  covariance *= 1 - position_gain;
  position_variance *= 1 - position_gain;
}

BoxFilter::BoxFilter(const Measurement& first, const Noise& noise) : last_(first.coordinates) {
  for (std::size_t index = 0; index < axes_.size(); ++index) axes_[index].position = last_[index];
  find_units();
  for (std::size_t index = 0; index < axes_.size(); ++index)
    axes_[index].position_variance = detector_variance(index, first.variance_factor, noise);
  for (const std::size_t axis : {0, 1}) {
    axes_[axis].velocity_variance = noise.speed[axis] * square(units_[axis]);
    axes_[axis + 2].velocity_variance = square(first_growth * units_[axis + 2]);
  }
}

void BoxFilter::find_units() {
  for (const std::size_t axis : {0, 1}) {
    double& side = axes_[axis + 2].position;
    side = std::clamp(side, last_[axis + 2] / most_growth, last_[axis + 2] * most_growth);
  }
  const double size = std::sqrt(axes_[2].position * axes_[3].position);
  // A sliver errs by more than its own thickness would suggest.
  units_ = {size, size, std::max(axes_[2].position, 0.6 * size), std::max(axes_[3].position, 0.6 * size)};
}

double BoxFilter::detector_variance(std::size_t index, double variance_factor, const Noise& noise) const {
  return variance_factor * noise.detector * square(detector_error[index] * units_[index]);
}

Box BoxFilter::box() const {
  const auto edge = [&](std::size_t axis, double side) {
    return static_cast<float>(axes_[axis].position + (side * axes_[axis + 2].position / 2));
  };
  return {edge(0, -1), edge(1, -1), edge(0, 1), edge(1, 1)};
}

Box BoxFilter::gate(const Noise& noise, double most_sizes) const {
  const auto margin = [&](std::size_t axis) {
    const double reach = gate_deviations * std::sqrt(axes_[axis].position_variance + noise.camera[axis]);
    return static_cast<float>(std::clamp(reach - axes_[axis + 2].position, 0.0, most_sizes * units_[axis]));
  };
  const Box own = box();
  return {own.x1 - margin(0), own.y1 - margin(1), own.x2 + margin(0), own.y2 + margin(1)};
}

Innovation BoxFilter::compare(const Measurement& measurement, const Noise& noise) const {
  Innovation innovation{};
  for (std::size_t index = 0; index < axes_.size(); ++index) {
    innovation.error[index] = measurement.coordinates[index] - axes_[index].position;
    innovation.variance[index] = axes_[index].position_variance +
                                 detector_variance(index, measurement.variance_factor, noise) +
                                 (index < 2 ? noise.camera[index] : 0);
  }
  return innovation;
}

double BoxFilter::log_likelihood(const Measurement& measurement, const Noise& noise) const {
  const Innovation innovation = compare(measurement, noise);
  double determinant = 1;
  for (std::size_t index = 0; index < axes_.size(); ++index)
    determinant *= innovation.variance[index] / square(units_[index]);
  // The power is the degrees of freedom plus the four dimensions.
  const double tail = 1 + (innovation.squared_distance() / degrees_of_freedom);
  static_assert(degrees_of_freedom + 4 == 10);
  return -std::log(determinant * square(tail * square(square(tail)))) / 2;
}

BoxFilter BoxFilter::without_momentum(double seconds, const Noise& noise) const {
  BoxFilter filter = *this;
  for (const std::size_t axis : {0, 1}) {
    filter.axes_[axis] = {.position = last_[axis],
                          .position_variance = detector_variance(axis, 2, noise),
                          .velocity_variance = noise.speed[axis] * square(units_[0])};
    filter.axes_[axis].predict(seconds, square(drift[axis] * units_[0]), 0);
  }
  return filter;
}

void BoxFilter::predict(double seconds, const Noise& noise) {
  for (std::size_t index = 0; index < axes_.size(); ++index) {
    const double usual = square(acceleration[index] * units_[index]);
    const double change =
        index < 2 ? usual * noise.agility[index] : usual + square(edge_share * axes_[index - 2].velocity);
    axes_[index].predict(seconds, square(drift[index] * units_[index]), change);
  }
  find_units();
}

void BoxFilter::update(const Measurement& measurement, const Noise& noise) {
  const Innovation innovation = compare(measurement, noise);
  const double inflation = std::max(1.0, innovation.squared_distance() / wild);
  for (std::size_t index = 0; index < axes_.size(); ++index)
    axes_[index].update(innovation.error[index], inflation * innovation.variance[index]);
  last_ = measurement.coordinates;
  find_units();
}

void BoxFilter::restart(const Measurement& measurement, double seconds, const Noise& noise) {
  const Coordinates before = last_;
  *this = BoxFilter(measurement, noise);
  for (const std::size_t axis : {0, 1}) {
    Axis& own = axes_[axis];
    own.velocity = (last_[axis] - before[axis]) / seconds;
    own.covariance = own.position_variance / seconds;
    own.velocity_variance = 2 * own.covariance / seconds;
  }
}

void BoxFilter::freeze_size() { axes_[2].velocity = axes_[3].velocity = 0; }

void BoxFilter::shift(std::size_t axis, double pixels, double variance, double velocity) {
  last_[axis] += pixels;
  axes_[axis].position += pixels;
  axes_[axis].position_variance += variance;
  axes_[axis].velocity += velocity;
}

void BoxFilter::transform(const Transform& motion) {
  const auto moved = [&](double x, double y) {
    const std::array<double, 9>& m = motion.m;
    const double w = (m[6] * x) + (m[7] * y) + m[8];
    return PerAxis{((m[0] * x) + (m[1] * y) + m[2]) / w, ((m[3] * x) + (m[4] * y) + m[5]) / w};
  };
  const double x = axes_[0].position;
  const double y = axes_[1].position;
  // Near the box, the map is as good as linear.
  const PerAxis centre = moved(x, y);
  const PerAxis right = moved(x + 1, y);
  const PerAxis down = moved(x, y + 1);
  const double zoom = std::sqrt(
      std::abs(((right[0] - centre[0]) * (down[1] - centre[1])) - ((right[1] - centre[1]) * (down[0] - centre[0]))));
  const PerAxis last = moved(last_[0], last_[1]);
  if (!std::isnormal(zoom) || !std::isfinite(last[0] + last[1])) return;
  const PerAxis velocity{axes_[0].velocity, axes_[1].velocity};
  for (const std::size_t axis : {0, 1}) {
    axes_[axis].position = centre[axis];
    axes_[axis].velocity = (velocity[0] * (right[axis] - centre[axis])) + (velocity[1] * (down[axis] - centre[axis]));
    axes_[axis + 2].position *= zoom;
    last_[axis] = last[axis];
    last_[axis + 2] *= zoom;
  }
  find_units();
}

}
