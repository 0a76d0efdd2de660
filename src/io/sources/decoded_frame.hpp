#pragma once

#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

struct DecodedFrame {
  FramePtr pixels;
  std::int64_t index = 0;
  double time = 0;
  bool key = false;
};

}
