#pragma once

#include <deque>

#include "io/sinks/video/soundtrack.hpp"
#include "io/sinks/video/source_file.hpp"

namespace skerry::io {

/// All the sound tracks of a saved video. Positions and offsets are those of a `Timeline`.
class Sound {
 public:
  struct Options {
    double offset = 0;
    double pause_limit = 0;
    /// Whether the video starts in the middle of the file, so that the sound before it is left out.
    bool is_part = false;
  };

  /// Adds the tracks to the muxer. The file has been read up to the first frame.
  void add_tracks(const SourceFile& file, const VideoFormat& format, Muxer& muxer, const Options& options);
  bool empty() const { return tracks_.empty(); }

  /// Writes the packets that start before this position, in the order of time.
  void write_until(double position, double offset);
  /// Whether it plays on, with no jump, for longer than a pause may last.
  bool goes_on();
  /// For a frame with this timestamp that follows a jump: the position that leaves room for the rest of the sound
  /// before the jump, and for the sound that leads up to the frame.
  double earliest_after_jump(double time);
  void finish();

 private:
  std::deque<Soundtrack> tracks_;
};

}
