// What the tracks have in common, learnt as they run: how fast and how abruptly things move here, how much the detector
// errs, and how the camera shakes. So a motorway, a football match and a hand-held phone need no settings of their own.
#pragma once

#include <span>

#include "backends/native/tracking/box_filter.hpp"

namespace skerry::tracking {

class Scene {
 public:
  /// Of a track that was seen both at the last look and now.
  struct Residual {
    Innovation innovation;
    PerAxis speed;
  };
  struct Shift {
    double pixels = 0;
    double variance = 0;
  };

  const Noise& noise() const { return noise_; }
  /// The same, with room for a shift of the camera as large as the recent ones.
  Noise noise_before_shift() const;

  /// The part of the residuals that is the camera's. `seconds` have passed since the last look.
  std::array<Shift, 2> estimate_shift(std::span<const Residual> residuals, double seconds);
  void learn(std::span<const Residual> residuals, double seconds);

 private:
  /// A mean in which earlier values fade.
  struct FadingMean {
    double sum = 0;
    double weight = 0;

    void fade(double share);
    void add(double value, double its_weight);
  };

  double shake(std::size_t axis) const;

  Noise noise_;
  std::array<FadingMean, 2> squared_shift_;
  std::array<FadingMean, 2> squared_speed_;
};

}
