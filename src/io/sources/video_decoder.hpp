#pragma once

#include <optional>

#include "io/ffmpeg/demuxer.hpp"
#include "io/ffmpeg/sequence_changes.hpp"
#include "io/sources/clock_jumps.hpp"
#include "io/sources/deinterlacer.hpp"
#include "io/sources/frame_import.hpp"
#include "io/sources/hardware_decoder.hpp"
#include "io/sources/packet_skipper.hpp"
#include "io/sources/picture_stream.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// The frames of one opening of a video, a pipe, a URL or a camera. Its errors leave it to the caller to name it.
class VideoDecoder {
 public:
  VideoDecoder(const Location& location, const OpenOptions& options, std::shared_ptr<const Interrupt> interrupt);

  /// Without `name` and `path`.
  const SourceInfo& info() const { return info_; }
  /// Null for a file.
  Connection* connection() const { return demuxer_.connection(); }
  bool is_regular_file() const { return demuxer_.is_regular_file(); }
  bool clock_may_jump() const { return io::clock_may_jump(demuxer_.context(), *track_); }
  /// Passes over what cannot be decoded, and gives nothing at the end.
  std::optional<DecodedFrame> decode();
  /// Sets the frame's `data` and `tags`.
  void import(FramePtr pixels, Frame& frame);
  /// What went wrong while reading, or nothing.
  const std::string& damage() const { return demuxer_.damage().empty() ? damage_ : demuxer_.damage(); }
  /// Whether it states its length, and has been read up to there.
  bool played_out() const;

  /// Before the first frame: has its packets come through a skipper, if the codec allows it, and it is a regular file.
  void add_skipper();
  PacketSkipper* skipper() { return skipper_ ? &*skipper_ : nullptr; }
  /// Before the first frame: gives the packets to this tap, if there is one. `again` is for a file that it has had.
  void feed(const std::shared_ptr<PacketTap>& tap, bool again = false);
  /// Before the first frame: leaves out this many packets.
  void pass_over(std::int64_t packets);
  void set_next_index(std::int64_t index) { frames_ = index; }
  /// Whether the codec has met an error.
  bool has_failed() const { return !damage_.empty(); }

 private:
  std::optional<DecodedFrame> decode_as_stored();
  void open_codec(int threads);
  void send_packet();
  void note_damage(std::string cause);
  double time_of(std::int64_t index, std::int64_t timestamp) const;

  Demuxer demuxer_;
  AVStream* track_;
  SourceInfo info_;
  FrameImporter importer_;
  std::optional<Deinterlacer> deinterlacer_;
  std::optional<HardwareDecoder> hardware_;
  CodecPtr codec_;
  PacketPtr packet_{allocated(av_packet_alloc())};
  SequenceChanges sequence_changes_;
  /// In place of the codec.
  std::optional<PictureStream> pictures_;
  std::optional<PacketSkipper> skipper_;

  double opened_at_ = steady_seconds();
  std::int64_t packets_ = 0;
  std::int64_t frames_ = 0;
  double last_time_ = 0;
  bool starts_mid_group_ = false;
  bool draining_ = false;
  /// More packets follow when it has been drained.
  bool at_gap_ = false;
  /// `packet_` waits for that.
  bool holds_packet_ = false;
  std::string damage_;
};

}
