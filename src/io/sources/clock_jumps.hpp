// Tells a jump of a source's clock, as between joined recordings, from a real pause. Choosing frames and saving video
// both count time without the jumps.
#pragma once

#include <map>
#include <memory>
#include <string>

struct AVFormatContext;
struct AVStream;

namespace skerry::io {

class Demuxer;

/// A clock that goes back by more than this has started again. Less is a stray timestamp.
inline constexpr double seam_seconds = 0.5;
/// A longer step forward is a jump: of a clock that is known to make them, and of any other.
inline constexpr double longest_broadcast_pause = 60;
inline constexpr double longest_pause = 6 * 3600;

/// Whether the timestamps are a sender's clock, which wraps and starts again, as in MPEG-TS, FLV and RTP.
bool clock_may_jump(const AVFormatContext& container, const AVStream& track);

class ClockJumps {
 public:
  /// `path` is the source's, if it is a regular file, and else empty. `period` is the usual time between its frames.
  ClockJumps(bool may_jump, std::string path, double period);

  /// For a step forward between two frames' timestamps. A long one is still a pause if the file's sound plays through
  /// it. Steps come in the order of the file, and may be asked about again.
  bool is_jump(double from, double to);

 private:
  bool sound_plays_at(double time);

  double limit_;
  std::string path_;
  /// It is opened at the first long step, and only reads on.
  std::shared_ptr<Demuxer> sound_;
  std::map<double, bool> answers_;
};

}
