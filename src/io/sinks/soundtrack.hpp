#pragma once

#include "io/ffmpeg/demuxer.hpp"
#include "io/sinks/mp4_muxer.hpp"

struct SwrContext;

namespace skerry::io {

/// Carries a file's sound into an MP4: packet for packet where MP4 can hold them, and else as AAC.
class Soundtrack {
 public:
  /// Adds a track to the muxer. `origin` is the time in the source, in seconds, at which the MP4 starts.
  Soundtrack(Demuxer& source, AVStream& track, double origin, Mp4Muxer& muxer);

  /// Writes the sound that starts before this time of the MP4.
  void write_until(double seconds);
  void finish();

 private:
  void start_encoder();
  void copy(AVPacket& packet);
  void decode(const AVPacket* packet);
  void encode_buffered(bool last);
  void encode(const AVFrame* frame);

  Demuxer& source_;
  const AVStream& from_;
  Mp4Muxer& muxer_;
  AVStream& to_;
  /// In the source track's units.
  std::int64_t origin_;
  std::int64_t last_dts_ = AV_NOPTS_VALUE;
  PacketPtr next_{allocated(av_packet_alloc())};
  bool has_next_ = false;

  CodecPtr decoder_;
  CodecPtr encoder_;
  std::shared_ptr<SwrContext> resampler_;
  /// The resampler was set up for frames like this one.
  FramePtr first_;
  std::int64_t next_sample_ = 0;
};

}
