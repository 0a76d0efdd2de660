#include "io/sinks/video/timeline.hpp"

#include <algorithm>
#include <cmath>

namespace skerry::io {
namespace {

/// How far a live clock may run ahead of the arrivals, as when a buffer empties.
constexpr double burst_seconds = 10;
/// More than a decoder holds back: those frames arrive only after a pause, though they belong before it.
constexpr std::size_t remembered_lags = 32;

}

bool Timeline::is_doubtful(Stamp stamp) const {
  const double step = stamp.time - latest_;
  return started_ && options_.has_strays && (step < 0 || step > seam_seconds + options_.period);
}

Timeline::Step Timeline::step_to(Stamp stamp, const Stamp* next) {
  if (!started_) return Step::regular;
  if (!std::isfinite(stamp.time)) return Step::stray;
  return stamp.time > latest_ ? step_forward(stamp, next) : step_back(stamp, next);
}

Timeline::Step Timeline::step_forward(Stamp stamp, const Stamp* next) {
  // As 9 is in 1 2 9 4.
  if (next != nullptr && next->time > latest_ && next->time < stamp.time) return Step::stray;
  if (!has_arrival(stamp)) return jumps_.is_jump(latest_, stamp.time) ? Step::jump : Step::regular;
  const double waited = std::max(0.0, position_by_arrival(stamp) - position_);
  return stamp.time - latest_ > waited + burst_seconds ? Step::jump : Step::regular;
}

Timeline::Step Timeline::step_back(Stamp stamp, const Stamp* next) const {
  if (!options_.has_strays) return Step::jump;
  if (stamp.time == latest_) return Step::stray;
  // As at 2 in 1 4 2 3, where it was the frame before that came too soon.
  if (stamp.time > before_latest_ && latest_ - stamp.time < seam_seconds) return Step::regular;
  // As 1 is in 5 6 1 8. After a jump, the next frame would follow this one as closely as ever.
  const bool alone =
      next != nullptr && next->time > latest_ && next->time - stamp.time > 1.5 * (latest_ - before_latest_);
  return alone ? Step::stray : Step::jump;
}

double Timeline::advance(Stamp stamp, Step step, double earliest) {
  if (step == Step::stray) return position_ += options_.period;
  const bool fresh = !started_ || step == Step::jump;
  if (step == Step::jump)
    offset_ = std::max({position_ + options_.period, earliest, position_by_arrival(stamp)}) - stamp.time;
  if (fresh || stamp.time > latest_) {
    before_latest_ = fresh ? stamp.time - options_.period : latest_;
    latest_ = stamp.time;
  }
  started_ = true;
  const double position = stamp.time + offset_;
  position_ = std::max(position_, position);
  if (stamp.utc > 0) lags_.push_back(stamp.utc - position);
  if (lags_.size() > remembered_lags) lags_.pop_front();
  return position;
}

/// Where a live frame belongs by the wall's clock, and else 0.
double Timeline::position_by_arrival(Stamp stamp) const {
  return has_arrival(stamp) ? stamp.utc - std::ranges::min(lags_) : 0;
}

}
