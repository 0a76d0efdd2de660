#pragma once

#include <cmath>

#include "io/sinks/video/frame_fitter.hpp"
#include "io/sinks/video/video_encoder.hpp"

namespace skerry::io {

/// Turns pictures into packets with a key frame each second, since a relay's viewer or a clip may start at any time.
class JoinableEncoder {
 public:
  /// RTP's clock for video.
  static constexpr AVRational time_base{1, 90'000};

  /// The first picture settles the appearance, and is not sent yet. Any turn is made in the pixels.
  JoinableEncoder(VideoCodec codec, const Image& first, const FrameTags* tags, const SaveOptions& options);

  /// The usual time between frames. It and a position are in seconds.
  double period() const { return period_; }
  void send(const Image& picture, double position);

  /// As those of `VideoEncoder`.
  void describe(AVStream& track) const { encoder_.describe(track); }
  void finish() { encoder_.finish(); }
  AVPacket* receive() { return encoder_.receive(); }

 private:
  double period_;
  Appearance look_;
  FrameFitter fitter_;
  VideoEncoder encoder_;
  std::int64_t last_pts_ = INT64_MIN;
  /// The position from which the next key frame is due.
  double key_due_ = -INFINITY;
};

}
