#pragma once

#include "io/sources/video_decoder.hpp"

namespace skerry::io {

/// The frames of one opening of a URL or a camera, each within the time limit. Its errors leave it to the caller to
/// name it, and to hide its secrets.
class LiveDecoder {
 public:
  /// `on_loss` hears why a segment of a live playlist is missing.
  LiveDecoder(const Location& location, const OpenOptions& options, std::shared_ptr<Interrupt> interrupt,
              std::function<void(const std::string&)> on_loss);

  const SourceInfo& info() const { return decoder_->info(); }
  bool segmented() const { return decoder_->connection()->segmented(); }
  bool clock_may_jump() const { return decoder_->clock_may_jump(); }
  /// Throws if the source is lost, and gives nothing if it has ended in good order or is cancelled.
  std::optional<DecodedFrame> next();
  void import(FramePtr pixels, Frame& frame) { decoder_->import(std::move(pixels), frame); }
  /// Whether the time is up, so that any further frames are those that FFmpeg had held back.
  bool timed_out() const { return timed_out_; }
  /// Once it has ended or failed: the frames after its last that could not be decoded.
  std::int64_t undecodable_at_end() const { return undecodable_at_end_; }

 private:
  void bear(const std::string& failure, bool goes_on);
  [[noreturn]] void fail_silent() const;

  double timeout_;
  bool bears_losses_;
  std::shared_ptr<Interrupt> interrupt_;
  std::function<void(const std::string&)> on_loss_;
  std::unique_ptr<VideoDecoder> decoder_;
  bool timed_out_ = false;
  bool gave_any_ = false;
  std::string failure_;
  std::int64_t undecodable_at_end_ = 0;
};

}
