#include "backends/native/tracking/scene.hpp"

#include <algorithm>
#include <cmath>

namespace skerry::tracking {
namespace {

/// Fewer tracks cannot tell the camera's motion from their own.
constexpr std::size_t fewest_tracks = 3;
/// In seconds.
constexpr double shake_memory = 1;
constexpr double speed_memory = 10;
/// A camera jerks, so its next shift may be larger than its recent ones. This is a factor on their variance.
constexpr double shake_room = 2.5;
/// As a share of the variance of a track's own errors.
constexpr double least_shake = 0.01;

struct WeightedErrors {
  double weight = 0;
  double sum = 0;
  double squared_weights = 0;
  double squared_terms = 0;

  /// The mean product of two different tracks' errors. Their own errors cancel in it, and the camera's square is left.
  double covariance() const { return ((sum * sum) - squared_terms) / ((weight * weight) - squared_weights); }
};

/// By iteratively reweighted least squares, so that one track that swerves counts for little.
WeightedErrors weigh(std::span<const Scene::Residual> residuals, std::size_t axis) {
  WeightedErrors errors;
  for (int round = 0; round < 3; ++round) {
    const double mean = round == 0 ? 0 : errors.sum / errors.weight;
    errors = {};
    for (const Scene::Residual& residual : residuals) {
      const double error = residual.innovation.error[axis];
      const double stray = round == 0 ? 0 : (error - mean) / 2;
      const double weight = 1 / (residual.innovation.variance[axis] + (stray * stray));
      errors.weight += weight;
      errors.sum += weight * error;
      errors.squared_weights += weight * weight;
      errors.squared_terms += weight * error * weight * error;
    }
  }
  return errors;
}

/// Moves a factor on a variance, so that these coordinates' normalised errors tend to the `usual` mean square.
double adapted(double factor, std::span<const Scene::Residual> residuals,
               std::initializer_list<std::size_t> coordinates, double usual) {
  constexpr double rate = 0.25;
  constexpr double largest_square = 4;
  double excess = 0;
  for (const Scene::Residual& residual : residuals)
    for (const std::size_t index : coordinates)
      excess += std::min(residual.innovation.normalized_square(index), largest_square) - usual;
  return factor * std::exp(rate * excess / static_cast<double>(coordinates.size() * (residuals.size() + 3)));
}

}

void Scene::FadingMean::fade(double share) {
  sum *= share;
  weight *= share;
}

void Scene::FadingMean::add(double value, double its_weight) {
  if (!std::isfinite(value)) return;
  sum += value * its_weight;
  weight += its_weight;
}

double Scene::shake(std::size_t axis) const {
  const auto& [sum, weight] = squared_shift_[axis];
  return sum > 0 ? shake_room * sum / std::max(weight, 1.0) : 0;
}

Noise Scene::noise_before_shift() const {
  Noise noise = noise_;
  noise.camera = {shake(0), shake(1)};
  return noise;
}

std::array<Scene::Shift, 2> Scene::estimate_shift(std::span<const Residual> residuals, double seconds) {
  std::array<Shift, 2> shifts;
  for (const std::size_t axis : {0, 1}) {
    squared_shift_[axis].fade(std::exp(-seconds / shake_memory));
    if (residuals.size() < fewest_tracks) continue;
    const WeightedErrors errors = weigh(residuals, axis);
    squared_shift_[axis].add(errors.covariance(), 1);
    // A fixed camera's shake is far below a track's own errors, and not worth a second matching.
    if (shake(axis) * errors.weight < least_shake * static_cast<double>(residuals.size())) continue;
    const double variance = 1 / (errors.weight + (1 / shake(axis)));
    shifts[axis] = {errors.sum * variance, variance};
  }
  return shifts;
}

void Scene::learn(std::span<const Residual> residuals, double seconds) {
  constexpr double largest_factor = 20;
  noise_.detector = std::clamp(adapted(noise_.detector, residuals, {2, 3}, 1), 1.0, largest_factor);
  for (const std::size_t axis : {0, 1}) {
    noise_.agility[axis] = std::clamp(adapted(noise_.agility[axis], residuals, {axis}, 0.55), 0.37, largest_factor);

    // Something new may be twice as fast as the usual. What is assumed at first weighs as two seconds of one track, and
    // a fifth of it always stays, for the cyclist among people who stand.
    FadingMean& speeds = squared_speed_[axis];
    for (const Residual& residual : residuals) speeds.add(4 * residual.speed[axis] * residual.speed[axis], seconds);
    speeds.fade(std::exp(-seconds / speed_memory));
    const double assumed = Noise().speed[axis];
    noise_.speed[axis] = std::lerp((speeds.sum + (2 * assumed)) / (speeds.weight + 2), assumed, 0.2);
  }
}

}
