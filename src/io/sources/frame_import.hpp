#pragma once

#include "io/ffmpeg/pixels.hpp"
#include "io/frame_tags.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// Makes a track's decoded frames look as they do in a player, in a format that pipelines take.
class FrameImporter {
 public:
  FrameImporter(const AVStream& track, bool clock_may_jump, const OpenOptions& options);

  /// Sets the frame's `data` and `tags`. It shares the decoder's planes where it can.
  void import(FramePtr pixels, Frame& frame);
  /// Whether the frame needs neither turning nor tone mapping, which only the processor does.
  bool keeps_pixels(const AVFrame& frame) const;

 private:
  bool clock_may_jump_;
  bool upright_;
  bool tone_map_;
  /// The container's, which a player prefers to the codec's.
  AVRational stated_aspect_;
  Orientation stated_orientation_;
  Scaler scaler_;
  std::shared_ptr<const FrameTags> tags_;
};

}
