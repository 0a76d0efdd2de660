#pragma once

#include "io/sources/frame_selector.hpp"
#include "io/sources/video_decoder.hpp"

namespace skerry::io {

/// The chosen frames of a file or a pipe, with the pixels, numbers and times that a full run gives them. It checks each
/// decoded frame against what the `PacketSkipper` expects. If they differ, it opens the file again, and decodes
/// straight through from the last sure key frame.
class VideoReader {
 public:
  VideoReader(std::string path, OpenOptions options, std::shared_ptr<const Interrupt> interrupt);

  SourceInfo info() const { return selector_.applied_to(decoder_->info()); }
  /// At the end it gives nothing, or throws if it met damage or gave no frame.
  std::optional<Frame> read();
  void set_demand(const Demand& demand);

 private:
  /// A frame of a full run. Its `pixels` are null if it was not decoded.
  struct Candidate {
    std::int64_t index = 0;
    double time = 0;
    bool key = false;
    FramePtr pixels;
    std::int64_t packet = -1;
  };

  std::optional<Candidate> next();
  std::optional<Candidate> next_expected(PacketSkipper& skipper);
  std::optional<Candidate> next_decoded();
  void decode_again();
  void check_end() const;

  std::string path_;
  OpenOptions options_;
  std::shared_ptr<const Interrupt> interrupt_;
  FrameSelector selector_;
  std::optional<VideoDecoder> decoder_;

  /// The frames before this one have been through the selector.
  std::int64_t next_index_ = 0;
  std::int64_t given_ = 0;
  /// The skipper and the decoder agree on which frame is next.
  bool synchronized_ = false;
  /// The selector has changed since the skipper last saw it.
  bool forecast_due_ = true;
  std::optional<ExpectedFrame> restart_point_;
};

}
