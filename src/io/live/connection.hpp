#pragma once

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/ffmpeg/interrupt.hpp"
#include "io/ffmpeg/location.hpp"

namespace skerry::io {

/// One opening of a URL or a camera by FFmpeg. Its errors leave it to the caller to name the input.
class Connection {
 public:
  Connection(const Location& location, const std::map<std::string, std::string>& options,
             std::shared_ptr<const Interrupt> interrupt);

  AVFormatContext& context() const { return *context_; }
  /// Whether its tracks are known without reading packets.
  bool states_tracks() const { return location_.kind == Location::Kind::camera; }
  /// Once its tracks are known: whether frames come at their own pace.
  bool live() const;
  /// As `av_read_frame`.
  int read(AVPacket& packet);

 private:
  Location location_;
  std::shared_ptr<const Interrupt> interrupt_;
  std::unique_ptr<AVFormatContext, Releaser<avformat_close_input>> context_;
};

}
