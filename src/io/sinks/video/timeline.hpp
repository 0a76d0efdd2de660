// Maps a source's timestamps to positions in the saved video, both in seconds. A position is the timestamp plus an
// offset, which changes only where the source's clock jumps:
//
//   timestamp   600  601  602    0    1    5    6  900    8
//   step                       jump      pause    stray
//   position      0    1    2    3    4    8    9   10   11
#pragma once

#include <cstdint>
#include <deque>
#include <utility>

#include "io/sources/clock_jumps.hpp"

namespace skerry::io {

class Timeline {
 public:
  struct Options {
    /// The timestamp at position 0.
    double origin = 0;
    /// The usual time between frames.
    double period = 0;
    /// Whether a few wrong timestamps must leave the offset alone, since the frames would move away from their sound.
    bool has_strays = false;
  };

  struct Stamp {
    double time = 0;
    /// When a live frame arrived, and else 0.
    double utc = 0;
  };

  enum class Step : std::uint8_t { regular, stray, jump };

  /// `jumps` judges a step forward, unless the frames' arrivals can.
  Timeline(const Options& options, ClockJumps jumps)
      : options_(options), jumps_(std::move(jumps)), offset_(-options.origin) {}

  /// Whether only the next frame can tell a stray from a jump or a pause.
  bool is_doubtful(Stamp stamp) const;
  /// `next` may be null.
  Step step_to(Stamp stamp, const Stamp* next);
  /// Gives the frame's position. After a jump that is no less than `earliest`. Among frames that are a little out of
  /// order, it may be less than the one before.
  double advance(Stamp stamp, Step step, double earliest = 0);

  double offset() const { return offset_; }
  /// The highest position so far, and its timestamp.
  double position() const { return position_; }
  double time() const { return latest_; }

 private:
  Step step_forward(Stamp stamp, const Stamp* next);
  Step step_back(Stamp stamp, const Stamp* next) const;
  bool has_arrival(Stamp stamp) const { return stamp.utc > 0 && !lags_.empty(); }
  double position_by_arrival(Stamp stamp) const;

  Options options_;
  ClockJumps jumps_;
  double offset_;
  bool started_ = false;
  double position_ = 0;
  /// The highest timestamp since the last jump, and the one that it took over from.
  double latest_ = 0;
  double before_latest_ = 0;
  /// Of the last live frames: the arrival less the position.
  std::deque<double> lags_;
};

}
