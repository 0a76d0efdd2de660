#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "io/ffmpeg/demuxer.hpp"
#include "io/sinks/video/sound_reader.hpp"
#include "skerry/io.hpp"

namespace skerry::io {

/// The file that the frames came from, opened again. Its video's packets tell what the frames cannot: which of several
/// joined recordings the first lies in, and whether the last is the end.
class SourceFile {
 public:
  /// Null unless the source is a video in a regular file.
  static std::unique_ptr<SourceFile> open(const SourceInfo& source, double pause_limit);

  SourceFile(const std::string& path, double pause_limit);

  const std::string& path() const { return path_; }
  /// A longer step forward in a track is a jump.
  double pause_limit() const { return pause_limit_; }
  AVRational time_base() const { return video_->time_base; }
  double rate() const { return demuxer_.rate_of(*video_); }
  /// In seconds, as far as the container says: the length, the first timestamp of any track, and that of the video.
  std::optional<double> length() const;
  std::optional<double> start() const;
  std::optional<double> video_start() const;
  /// The indices of the sound tracks that go with the video.
  std::vector<int> sound_tracks() const;
  /// The reader of one of those. If an earlier segment has used it, it goes on a little before where that ended.
  SoundReader& sound(int index);

  /// Reads up to the frame of this number. Keeping up finds the bytes still in the system's cache.
  void follow(std::int64_t frame, double time);
  /// The same, also where packets that gave no frame have upset the count.
  void find(std::int64_t frame, double time);
  /// Where in the file the clock last jumped, or 0.
  std::int64_t seam() const { return seam_; }
  /// Whether a frame from here on has a timestamp in this range.
  bool has_frame_between(double from, double to, bool key_frames_only);

 private:
  bool read();
  void note_packet();

  std::string path_;
  double pause_limit_;
  Demuxer demuxer_;
  AVStream* video_;
  PacketPtr packet_{allocated(av_packet_alloc())};
  std::map<int, SoundReader> sound_;
  bool ended_ = false;
  std::int64_t packets_ = 0;
  std::int64_t frames_ = 0;
  std::int64_t seam_ = 0;
  /// The last time of decoding, and the highest times of display since the seam.
  std::optional<double> decoded_at_;
  double latest_ = -INFINITY;
  double latest_key_ = -INFINITY;
};

}
