#include "io/sinks/frame_clock.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <filesystem>

#include "core/fail.hpp"
#include "core/utc.hpp"
#include "io/frame_tags.hpp"
#include "io/paths.hpp"
#include "io/sinks/video/source_file.hpp"

namespace skerry::io {

Moment Moment::now() { return {utc_now(), true}; }

std::string Moment::name() const {
  const std::int64_t milliseconds = std::llround(seconds * 1000);
  const std::time_t whole = milliseconds / 1000;
  if (!is_utc)
    return fmt::format("{:03}h{:02}m{:02}.{:03}s", whole / 3600, whole / 60 % 60, whole % 60, milliseconds % 1000);
  std::tm date{};
  gmtime_r(&whole, &date);
  return fmt::format("{:04}{:02}{:02}T{:02}{:02}{:02}.{:03}Z", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday,
                     date.tm_hour, date.tm_min, date.tm_sec, milliseconds % 1000);
}

FrameClock::FrameClock(SourceInfo source)
    : source_(std::move(source)),
      period_(1 / (source_.rate > 0 ? source_.rate : default_rate)),
      place_(source_.start) {}

Moment FrameClock::latest() const { return source_.live ? Moment::now() : Moment{place_}; }

Moment FrameClock::at(const Result& result) {
  const bool has_time = !result.error || result.time != 0 || result.utc > 0;
  return has_time ? at(static_cast<const FrameInfo&>(result)) : latest();
}

Moment FrameClock::at(const FrameInfo& frame) {
  if (frame.utc > 0) return {frame.utc, true};
  if (source_.live || !std::isfinite(frame.time)) return latest();
  if (!jumps_) {
    jumps_.emplace(frame.tags && frame.tags->clock_may_jump, is_file(source_.path) ? source_.path : "", period_);
    origin_ = frame.time - first_place(frame);
  } else if (frame.time < last_time_ - seam_seconds || jumps_->is_jump(last_time_, frame.time)) {
    origin_ = frame.time - (place_ + period_);
  }
  last_time_ = frame.time;
  place_ = std::max(place_, frame.time - origin_);
  return {place_};
}

/// The first frame comes at `start` or after it, and only the file can say by how much.
double FrameClock::first_place(const FrameInfo& frame) const {
  const std::unique_ptr<SourceFile> file = source_.start > 0 ? SourceFile::open(source_, longest_pause) : nullptr;
  const double late = file ? frame.time - file->video_start().value_or(frame.time) - source_.start : 0;
  // Any other difference is a jump of the clock.
  return source_.start + (late > 0 && late < longest_broadcast_pause ? late : 0);
}

}
