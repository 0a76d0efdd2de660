#pragma once

#include "io/sinks/video/muxer.hpp"

namespace skerry::io {

/// Matroska and WebM grow by whole clusters, and play without their index. Finishing appends that, and fills in the
/// length at the front.
class MatroskaMuxer : public Muxer {
 public:
  /// `format` is "matroska" or "webm".
  MatroskaMuxer(const std::string& path, const char* format) : Muxer(path, format) {}

  void start() override;
  void finish() override;

 private:
  void write_packet(AVPacket& packet) override;
  void append_clusters();

  double held_since_ = 0;
};

}
