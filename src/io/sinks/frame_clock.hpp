// What `{time}` stands for in a file's name.
#pragma once

#include <optional>
#include <string>

#include "io/sources/clock_jumps.hpp"
#include "skerry/stream.hpp"

namespace skerry::io {

/// When a frame was: in UTC for a live source, and else as its place in the recording.
struct Moment {
  /// The present, in UTC.
  static Moment now();

  /// "20270131T093221.250Z" or "000h01m30.500s". Either sorts by time, and is legal on every file system.
  std::string name() const;

  /// Since 1970, or since the recording's first frame.
  double seconds = 0;
  bool is_utc = false;
};

/// Gives the moments of one source's frames. A recording's count as `start` does: from its first frame, and without
/// the jumps of its clock. So it must see the frames in order, from the first that the source gives.
class FrameClock {
 public:
  explicit FrameClock(SourceInfo source);

  /// It may be asked about the same frame again.
  Moment at(const FrameInfo& frame);
  /// The same, but a frame that could not even be read has no time of its own, and gets the `latest`.
  Moment at(const Result& result);
  Moment latest() const;

 private:
  double first_place(const FrameInfo& frame) const;

  SourceInfo source_;
  double period_;
  std::optional<ClockJumps> jumps_;
  /// The timestamp that counts as 0, the last one, and the furthest place so far.
  double origin_ = 0;
  double last_time_ = 0;
  double place_ = 0;
};

}
