#pragma once

#include <optional>

#include "io/ffmpeg/demuxer.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "io/sources/orientation.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// The frames of one opening of a video, a picture, a URL or a camera. Its errors leave it to the caller to name it.
class VideoDecoder {
 public:
  VideoDecoder(const Location& location, const OpenOptions& options, std::shared_ptr<const Interrupt> interrupt);

  /// Without `name` and `path`.
  const SourceInfo& info() const { return info_; }
  /// Passes over what cannot be decoded, and gives nothing at the end.
  std::optional<Frame> read();
  /// What went wrong while reading, or nothing.
  const std::string& damage() const { return demuxer_.damage().empty() ? damage_ : demuxer_.damage(); }
  /// Whether it states its length, and has been read up to there.
  bool played_out() const;

 private:
  void open_codec(int threads);
  std::int64_t max_pixels() const;
  void send_packet();
  void note_damage(std::string cause);
  double time_of(const AVFrame& frame) const;

  Demuxer demuxer_;
  AVStream* track_;
  SourceInfo info_;
  bool upright_;
  Orientation stated_orientation_;
  CodecPtr codec_;
  PacketPtr packet_{allocated(av_packet_alloc())};
  Scaler scaler_;

  double opened_at_ = steady_seconds();
  std::int64_t packets_ = 0;
  std::int64_t frames_ = 0;
  double last_time_ = 0;
  bool starts_mid_group_ = false;
  bool draining_ = false;
  std::string damage_;
};

}
