#include "io/sources/frame_selector.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/fail.hpp"
#include "io/sources/clock_jumps.hpp"

namespace skerry {
namespace io {
namespace {

/// A frame at 0.3 s is not before 3 * 0.1 s.
constexpr double slack = 1e-6;

}

void check_selection(const OpenOptions& options) {
  if (!(options.start >= 0) || std::isinf(options.start))
    refuse("`start` is {}; give the seconds from the first frame, 0 or more", options.start);
  if (!(options.end > options.start))
    refuse("`end` is {} s, which is not after `start`, {} s; both count from the first frame", options.end,
           options.start);
  if (!(options.rate >= 0) || std::isinf(options.rate))
    refuse("`rate` is {}; give the frames per second to take", options.rate);
}

FrameSelector::FrameSelector(const OpenOptions& options)
    : start_(options.start), end_(options.end), rate_(options.rate), keyframes_(options.keyframes), due_(start_) {}

bool FrameSelector::is_partial() const { return start_ > 0 || std::isfinite(end_) || rate_ > 0 || keyframes_; }

FrameSelector::Choice FrameSelector::next(double time, bool key) {
  if (!last_time_) {
    origin_ = time;
  } else if (time < *last_time_ - seam_seconds || (is_partial() && is_jump_ && is_jump_(*last_time_, time))) {
    origin_ += time - (*last_time_ + interval_);
  } else if (time > *last_time_) {
    interval_ = time - *last_time_;
  }
  last_time_ = time;
  const double elapsed = std::max(time - origin_, 0.0) + slack;
  if (elapsed >= end_) return Choice::end;
  if (elapsed < due_ || (keyframes_ && !key)) return Choice::leave_out;
  if (rate_ > 0) due_ = std::min(start_ + ((std::floor((elapsed - start_) * rate_) + 1) / rate_), elapsed + 1 / rate_);
  return demand_.needs(demand_.tick++) ? Choice::take : Choice::take_without_pixels;
}

SourceInfo FrameSelector::applied_to(SourceInfo info) const {
  if (info.single || !is_partial()) return info;
  info.start = start_;
  info.end = end_;
  const double own = info.rate;
  const bool thinned = rate_ > 0 && (own == 0 || rate_ < own);
  if (thinned) info.rate = rate_;
  if (keyframes_ || own == 0 || info.frames == 0) {
    info.frames = 0;
    return info;
  }
  const auto frames_before = [&](double seconds) {
    return std::min(std::ceil((seconds - slack) * own), static_cast<double>(info.frames));
  };
  double count = frames_before(end_) - frames_before(start_);
  if (thinned && count > 0) count = std::floor((((frames_before(end_) - 1) / own) + slack - start_) * rate_) + 1;
  info.frames = std::llround(count);
  return info;
}

void FrameSelector::fail_empty() const {
  const double last = last_time_.value_or(0) - origin_;
  if (last + slack < start_)
    fail("it has no frame from {:g} s on, since its last is at {:g} s; give an earlier start", start_, last);
  fail("it has no {}frame from {:g} s {}; choose a longer part", keyframes_ ? "key " : "", start_,
       std::isfinite(end_) ? fmt::format("to {:g} s", end_) : "on");
}

}

double parse_time(const std::string& text) {
  double seconds = 0;
  const char* const end = text.data() + text.size();
  const char* next = text.data();
  for (int fields = 1; fields <= 3 && next != end && *next != '-'; ++fields) {
    double field = 0;
    const auto [stop, error] = std::from_chars(next, end, field);
    if (error != std::errc() || !std::isfinite(field) || (fields > 1 && field >= 60)) break;
    seconds = (60 * seconds) + field;
    if (stop == end) return seconds;
    if (*stop != ':' || field != std::floor(field)) break;
    next = stop + 1;
  }
  refuse("'{}' is no time; write seconds, M:SS or H:MM:SS, as in 90.5 or 1:30.5", text);
}

}
