#pragma once

#include "io/sinks/video/video_format.hpp"

struct SwrContext;

namespace skerry::io {

inline constexpr std::string_view cannot_keep = "cannot keep the source's sound";

/// Decodes sound that a file cannot hold, and encodes it again in mono or stereo.
class SoundConverter {
 public:
  /// Describes the result in `to`, which is a track of the muxer.
  SoundConverter(const AVStream& from, const SoundCodec& codec, Muxer& muxer, AVStream& to);

  /// The packet's time is that in the saved video, in the units of `from`.
  void write(const AVPacket* packet);
  void finish();

 private:
  void start_resampler(const AVFrame& frame);
  void resample(const AVFrame& frame);
  void encode_buffered(bool last);
  void encode(const AVFrame* frame);

  Muxer& muxer_;
  const AVStream& to_;
  CodecPtr decoder_;
  CodecPtr encoder_;
  std::shared_ptr<SwrContext> resampler_;
  /// The resampler was set up for frames like this one.
  FramePtr first_;
  std::int64_t next_sample_ = 0;
};

}
