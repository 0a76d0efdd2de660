#pragma once

#include <functional>

#include "io/sinks/video/sound_format.hpp"
#include "io/sinks/video/video_format.hpp"

struct SwrContext;

namespace skerry::io {

inline constexpr std::string_view cannot_keep = "cannot keep the source's sound";

/// Decodes sound that a file cannot hold, and encodes it again.
class SoundConverter {
 public:
  /// Takes each packet of the result, with the unit of its times.
  using Output = std::function<void(AVPacket&, AVRational)>;

  SoundConverter(const AVStream& from, const SoundCodec& codec, SoundFormat format, Output output);

  /// Fills in what a muxer must know of the result.
  void describe(AVStream& track) const;
  /// The packet's time is that in the saved video, in the units of `from`.
  void write(const AVPacket* packet);
  void finish();

 private:
  void start_resampler(const AVFrame& frame);
  void resample(const AVFrame& frame);
  std::int64_t buffered() const;
  void encode_buffered(bool last);
  void encode(const AVFrame* frame);

  Output output_;
  CodecPtr decoder_;
  CodecPtr encoder_;
  std::shared_ptr<SwrContext> resampler_;
  /// The resampler was set up for frames like this one.
  FramePtr first_;
  std::int64_t next_sample_ = 0;
};

}
