#pragma once

#include "io/ffmpeg/pixels.hpp"
#include "io/sinks/video/appearance.hpp"

namespace skerry::io {

/// Turns pictures of any format and size into the frames of one video. One of another shape gets black bars.
class FrameFitter {
 public:
  explicit FrameFitter(const Appearance& look) : look_(look) {}

  FramePtr fit(Image picture);

 private:
  Size inner_size(const Image& picture) const;
  Image convert_fields(const Image& picture);
  Image framed(const Image& inner) const;

  Appearance look_;
  Scaler to_bgr_;
  Scaler scaler_;
};

}
