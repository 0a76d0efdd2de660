#pragma once

#include <map>
#include <string>

#include "io/sinks/video/video_encoder.hpp"

namespace skerry::io {

/// One of FFmpeg's encoders, with its own options.
struct EncoderSetup {
  const AVCodec* encoder = nullptr;
  std::map<std::string, std::string> options;
};

/// For H.264 that is x264, or OpenH264 in an FFmpeg that holds nothing under the GPL. `quality` is from 1 to 100.
EncoderSetup encoder_setup(VideoCodec codec, int quality, bool live, const Appearance& look);

}  // namespace skerry::io
