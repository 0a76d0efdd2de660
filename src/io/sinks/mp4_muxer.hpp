#pragma once

#include <vector>

#include "io/sinks/memory_muxer.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry::io {

/// Puts packets into an MP4 file whose video can be played at any time, finished or not. Add the video's track and then
/// the others, `start`, `write`, and `finish`.
class Mp4Muxer {
 public:
  explicit Mp4Muxer(const std::string& path) : file_(path), seekable_(file_.seekable()) {}

  /// Whether MP4 can hold packets of this sound in a way that players know.
  static bool accepts(const AVCodecParameters& sound);

  AVStream& add_track(AVRational time_base) { return main_.add_track(time_base); }
  void start();
  /// The packet's times are in units of `time_base`. It takes the packet's data.
  void write(AVPacket& packet, AVRational time_base, const AVStream& track);
  void finish();
  /// After a failure: leaves the fragments that are whole, if any, as the partial file.
  void keep_unfinished() { file_.keep(playable_); }

 private:
  void append(std::string_view bytes);
  bool is_fragment_due(const AVPacket& next) const;
  void write_fragment(const AVPacket* next);
  void write_sound();

  OutputFile file_;
  bool seekable_;
  /// For a file, it makes the final index; for a pipe, everything.
  MemoryMuxer main_;
  MemoryMuxer fragments_;

  /// Not written yet, in the units of `main_`.
  std::vector<PacketPtr> video_;
  std::vector<PacketPtr> sound_;
  std::int64_t held_bytes_ = 0;
  double held_since_ = 0;

  /// Offsets in the file: of the placeholder for the final `mdat` header, of the end of what plays, and of the end.
  std::int64_t placeholder_ = 0;
  std::int64_t playable_ = 0;
  std::int64_t size_ = 0;
};

}
