// The kinds of video file that can be saved, and what each holds.
#pragma once

#include "io/sinks/video/muxer.hpp"

namespace skerry::io {

enum class VideoCodec : std::uint8_t { h264, h264_low_latency, vp9 };

struct SoundCodec {
  /// FFmpeg's name for it.
  const char* encoder;
  AVSampleFormat samples;
  std::int64_t bits_per_channel;
};

inline constexpr SoundCodec aac{"aac", AV_SAMPLE_FMT_FLTP, 96'000};
inline constexpr SoundCodec opus{"libopus", AV_SAMPLE_FMT_FLT, 64'000};

struct VideoFormat {
  std::string_view extension;
  std::unique_ptr<Muxer> (*open)(const std::string& path);
  VideoCodec video;
  /// Whether it can hold packets of this sound in a way that players know. Other sound becomes `sound`.
  bool (*holds)(const AVCodecParameters& sound);
  SoundCodec sound;
  /// The most ticks that its clock makes in a second.
  int clock_rate;
  /// Whether players follow a rotation tag in it.
  bool has_orientation;
};

/// By the path's extension. Null if that is no video's.
const VideoFormat* video_format_of(const std::string& path);

}
