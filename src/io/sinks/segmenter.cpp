#include "io/sinks/segmenter.hpp"

#include <cmath>
#include <utility>

#include "io/ffmpeg/interrupt.hpp"

namespace skerry::io {
namespace {

/// A frame at 0.3 s is not before 3 * 0.1 s.
constexpr double slack = 1e-6;
/// Frames may still be on their way through the pipeline for this long.
constexpr double silence_seconds = 1.5;
/// Several feeds' frames come a little out of order. One that is earlier by more shows that the clock was set back.
constexpr double disorder_seconds = 60;

}

bool Segmenter::begins_segment(Moment moment) {
  const std::scoped_lock lock(mutex_);
  if (length_ == 0) return !std::exchange(origin_, moment).has_value();
  heard_at_ = steady_seconds();
  const bool restarts =
      !origin_ || origin_->is_utc != moment.is_utc || moment.seconds < end_ - length_ - disorder_seconds;
  if (!std::exchange(lapsed_, false) && !restarts && moment.seconds + slack < end_) return false;
  if (restarts) origin_ = moment;
  end_ = origin_->seconds + ((std::floor((moment.seconds + slack - origin_->seconds) / length_) + 1) * length_);
  return true;
}

bool Segmenter::has_lapsed() {
  const std::scoped_lock lock(mutex_);
  if (length_ > 0 && origin_ && origin_->is_utc && Moment::now().seconds > end_ &&
      steady_seconds() - heard_at_ > silence_seconds)
    lapsed_ = true;
  return lapsed_;
}

}
