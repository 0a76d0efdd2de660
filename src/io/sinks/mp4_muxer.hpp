#pragma once

#include <exception>

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry::io {

/// Puts packets into an MP4 file: add the tracks, `start`, `write`, and `finish`.
class Mp4Muxer {
 public:
  explicit Mp4Muxer(const std::string& path);

  /// Whether MP4 can hold packets of this sound in a way that players know.
  static bool accepts(const AVCodecParameters& sound);

  AVStream& add_track(AVRational time_base);
  void start();
  /// The packet's times are in units of `time_base`.
  void write(AVPacket& packet, AVRational time_base, const AVStream& track);
  void finish();

 private:
  /// Exceptions cannot pass through FFmpeg, so the file's is kept until `check_file`.
  template <class Action>
  int guarded(const Action& action);
  void check_file(int status) const;

  OutputFile file_;
  std::exception_ptr file_error_;
  ByteStreamPtr stream_;
  std::unique_ptr<AVFormatContext, void (*)(AVFormatContext*)> context_{nullptr, avformat_free_context};
};

}
