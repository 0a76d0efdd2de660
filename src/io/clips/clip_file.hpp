#pragma once

#include <queue>

#include "io/clips/coded_track.hpp"
#include "io/sinks/video/video_format.hpp"

namespace skerry::io {

/// Throws a `UsageError` unless packets of this track can be copied into a file of this name. It may be null.
void check_can_copy(const CodedTrack* track, const std::string& path);

/// A video file of packets that are compressed already. Its errors leave it to the caller to name the file.
class ClipFile {
 public:
  /// It is to start with this key frame.
  ClipFile(const std::string& path, const TimedPacket& first);

  /// False for a key frame that needs a file of its own, as when the size has changed.
  bool can_take(const TimedPacket& packet) const { return !packet.is_key() || packet.track->continues(*first_track_); }
  void write(const TimedPacket& packet);
  void finish() { muxer_->finish(); }
  void keep_unfinished() { muxer_->keep_unfinished(); }

 private:
  std::int64_t ticks_of(double seconds) const;

  std::shared_ptr<const CodedTrack> first_track_;
  AVRational time_base_;
  std::unique_ptr<Muxer> muxer_;
  AVStream* track_ = nullptr;
  /// The positions of the first packet, and of the last key frame that came after a gap.
  double origin_;
  double entry_;
  /// The times of decoding are those of display, sorted, and as many frames late as the decoder holds back.
  std::priority_queue<std::int64_t, std::vector<std::int64_t>, std::greater<>> unused_times_;
  std::int64_t last_dts_ = INT64_MIN;
};

}
