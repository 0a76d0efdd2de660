// Live HLS and DASH bring seconds of frames at once, nearly all of which a stream would drop. This spreads them out by
// their timestamps, as a player does.
#pragma once

#include <algorithm>
#include <optional>

namespace skerry::io {

class Pacer {
 public:
  struct Turn {
    /// When to give the frame, on the clock of `now`.
    double due = 0;
    /// The seconds since the last frame, if some between them are missing.
    double gap = 0;
  };

  /// `rate` is the stated frames per second, or 0.
  explicit Pacer(double rate) : step_(rate > 0 ? 1 / rate : longest_step) {}

  Turn next(double time, double now) {
    const double step = time - last_time_.value_or(time);
    const bool hole = step > std::min((2.5 * step_) + 0.2, longest_step);
    if (!last_time_ || step < 0 || hole) {
      due_ = std::max(due_, now);
      offset_ = due_ - time;
    } else {
      // After a late segment it catches up gently, since a burst would be dropped.
      due_ = std::max({time + offset_, due_ + (step / catch_up_speed), now});
    }
    if (step > 0) step_ = step;
    last_time_ = time;
    return {due_, hole ? step : 0};
  }

 private:
  static constexpr double catch_up_speed = 1.25;
  static constexpr double longest_step = 30;

  std::optional<double> last_time_;
  double step_;
  double offset_ = 0;
  double due_ = 0;
};

}
