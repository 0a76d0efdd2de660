#pragma once

#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

struct DecodedFrame {
  FramePtr pixels;
  std::int64_t index = 0;
  double time = 0;
  bool key = false;
  /// Of a URL or a camera: how many frames since the one before could not be decoded.
  std::int64_t undecodable = 0;
  /// The number of its packet, if the packets are tapped.
  std::int64_t packet = -1;
};

}
