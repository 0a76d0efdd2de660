#pragma once

#include "io/sinks/video/appearance.hpp"
#include "io/sinks/video/video_format.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// Turns frames into packets, which come in the same order, some frames later.
class VideoEncoder {
 public:
  VideoEncoder(VideoCodec codec, const Appearance& look, AVRational time_base, double rate, const SaveOptions& options);

  /// Fills in what a muxer must know of the packets.
  void describe(AVStream& track) const;
  /// The frame comes from a `FrameFitter`, and its time is in units of the time base.
  void send(AVFrame& frame, std::int64_t pts);
  /// Has it give the packets that it holds back.
  void finish();
  /// The next packet, which lasts until the next call, or null.
  AVPacket* receive();

 private:
  Appearance look_;
  /// For a viewer who joins at a key frame, and has not seen the parameter sets.
  bool repeats_header_;
  CodecPtr codec_;
  PacketPtr packet_{allocated(av_packet_alloc())};
};

}
