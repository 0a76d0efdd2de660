#pragma once

#include <deque>

#include "io/sinks/video/soundtrack.hpp"
#include "io/sinks/video/source_file.hpp"

namespace skerry::io {

/// All the sound tracks of a saved video. Positions and offsets are those of a `Timeline`.
class Sound {
 public:
  /// Adds the tracks to the muxer. The file has been read up to the first frame. For a part from the middle of it, the
  /// sound before that frame is left out.
  void add_tracks(SourceFile& file, const VideoFormat& format, Muxer& muxer, double offset, bool is_part);
  bool empty() const { return tracks_.empty(); }

  /// Writes the packets that start before this position, in the order of time.
  void write_until(double position, double offset);
  /// For a frame with this timestamp that follows a jump: the position that leaves room for the rest of the sound
  /// before the jump, and for the sound that leads up to the frame.
  double earliest_after_jump(double time);
  void finish();

 private:
  std::deque<Soundtrack> tracks_;
};

}
