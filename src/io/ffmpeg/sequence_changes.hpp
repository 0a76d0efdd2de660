#pragma once

#include <optional>

#include "io/ffmpeg/ffmpeg.hpp"
#include "skerry/image.hpp"

namespace skerry::io {

/// FFmpeg's decoders for MPEG-1, 2 and 4 start afresh where the picture's size or shape changes, as between joined
/// recordings, and drop the frame that they were holding back. This finds those places, so they can be drained first.
class SequenceChanges {
 public:
  /// Takes a track's packets in order, and says whether such a change comes with this one.
  bool comes_with(AVCodecID codec, const AVPacket& packet);

 private:
  std::optional<Size> size_;
  unsigned aspect_code_ = 0;
};

}
