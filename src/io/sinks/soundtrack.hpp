#pragma once

#include "io/ffmpeg/demuxer.hpp"
#include "io/sinks/mp4_muxer.hpp"
#include "io/sources/frame_selector.hpp"

struct SwrContext;

namespace skerry::io {

/// Carries a file's sound into an MP4: packet for packet where MP4 can hold them, and else as AAC.
class Soundtrack {
 public:
  /// Adds a track to the muxer. `origin` is the time in the source, in seconds, at which the MP4 starts.
  Soundtrack(Demuxer& source, AVStream& track, double origin, Mp4Muxer& muxer);

  /// Leaves out the sound before the origin, for a video that starts in the middle of its source.
  void skip_to_origin();
  /// Writes the sound that starts before this time of the MP4. Where the source's clock starts again, as in joined
  /// recordings, it waits for the video to get there and bring a new `origin`.
  void write_until(double seconds, double origin);
  void finish();

 private:
  void start_encoder();
  std::int64_t ticks_of(double seconds) const;
  void decode(const AVPacket* packet);
  void start_resampler(const AVFrame& frame);
  void resample(const AVFrame& frame);
  void encode_buffered(bool last);
  void encode(const AVFrame* frame);

  Demuxer& source_;
  const AVStream& from_;
  Mp4Muxer& muxer_;
  AVStream& to_;
  /// In the source track's units.
  std::int64_t origin_;
  std::optional<std::int64_t> last_dts_;
  /// Whether a packet since the last good one went far back in time.
  bool went_back_ = false;
  PacketPtr next_{allocated(av_packet_alloc())};
  bool has_next_ = false;

  CodecPtr decoder_;
  CodecPtr encoder_;
  std::shared_ptr<SwrContext> resampler_;
  /// The resampler was set up for frames like this one.
  FramePtr first_;
  std::int64_t next_sample_ = 0;
};

}
