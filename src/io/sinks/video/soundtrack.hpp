#pragma once

#include "io/sinks/video/sound_converter.hpp"
#include "io/sinks/video/sound_reader.hpp"

extern "C" {
#include <libavcodec/bsf.h>
}

namespace skerry::io {

/// Carries one track of a file's sound into a saved video: packet for packet where the format holds them, and else
/// converted. Positions and offsets are those of a `Timeline`. Where its own clock jumps, the track waits for the video
/// to get there and bring a new offset.
class Soundtrack {
 public:
  struct Jump {
    /// The position at which the sound ends before it, and the timestamp at which it starts again.
    double end = 0;
    double restart = 0;
  };

  /// Adds a track to the muxer. The reader must have a packet, and outlive this.
  Soundtrack(SoundReader& reader, const VideoFormat& format, Muxer& muxer, double offset);

  /// The position of the next packet, if that is before `until`. `offset` is the video's.
  std::optional<double> due(double until, double offset);
  /// Writes the packet that is due.
  void write_next(double offset);
  /// That of its clock, if it comes soon.
  std::optional<Jump> next_jump();
  void finish();

 private:
  bool start_copy();
  bool strip_adts(AVPacket& packet);
  void convert_if_changed(const AVPacket& packet);
  void start_converter(const SoundCodec& codec, SoundFormat format);
  void put(AVPacket& packet, AVRational time_base);

  SoundReader* reader_;
  Muxer& muxer_;
  AVStream& to_;
  std::optional<SoundConverter> converter_;
  std::unique_ptr<AVBSFContext, Releaser<av_bsf_free>> adts_filter_;
  double offset_;
  /// In the units of `to_`.
  std::optional<std::int64_t> last_dts_;
};

}
