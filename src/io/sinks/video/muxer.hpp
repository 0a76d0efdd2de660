#pragma once

#include "io/ffmpeg/interrupt.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sinks/video/memory_muxer.hpp"

namespace skerry::io {

/// Puts packets into a file that can be played at any time, finished or not. Add the video's track and then the others,
/// `start`, `write`, and `finish`.
class Muxer {
 public:
  virtual ~Muxer() = default;

  AVStream& add_track(AVRational time_base) { return main_.add_track(time_base); }
  /// It may change the tracks' time bases.
  virtual void start() = 0;
  /// The packet's times are in units of `time_base`. It may take the packet's data.
  void write(AVPacket& packet, AVRational time_base, const AVStream& track) {
    av_packet_rescale_ts(&packet, time_base, track.time_base);
    packet.stream_index = track.index;
    write_packet(packet);
  }
  virtual void finish() = 0;
  /// After a failure: leaves what plays, if anything, as the partial file.
  void keep_unfinished() { file_.keep(playable_); }

 protected:
  /// How much video may wait in memory, where a kill would lose it.
  static constexpr double flush_seconds = 1;

  Muxer(const std::string& path, const char* format) : file_(path), seekable_(file_.seekable()), main_(format) {}

  virtual void write_packet(AVPacket& packet) = 0;
  void append(std::string_view bytes) {
    if (!bytes.empty()) file_.write(bytes);
    size_ += std::ssize(bytes);
  }
  /// For bytes with which the file can end.
  void append_playable(std::string_view bytes) {
    append(bytes);
    playable_ = size_;
    held_since_ = steady_seconds();
  }
  /// By the wall's clock, since a camera's timestamps may run slow.
  bool has_held_too_long() const { return steady_seconds() - held_since_ >= flush_seconds; }

  OutputFile file_;
  bool seekable_;
  MemoryMuxer main_;
  /// Offsets in the file: of the end of what plays, and of the end.
  std::int64_t playable_ = 0;
  std::int64_t size_ = 0;
  double held_since_ = 0;
};

std::unique_ptr<Muxer> mp4_muxer(const std::string& path);
std::unique_ptr<Muxer> matroska_muxer(const std::string& path);
std::unique_ptr<Muxer> webm_muxer(const std::string& path);

}
