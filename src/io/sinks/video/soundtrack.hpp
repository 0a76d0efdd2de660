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
  /// What the sound does soon after the present position.
  struct Outlook {
    /// If its clock jumps: the position at which it ends before that, and the timestamp at which it starts again.
    std::optional<double> end;
    double restart = 0;
    /// Whether it plays on for longer than a pause may last.
    bool goes_on = false;
  };

  /// Adds a track to the muxer. The reader must have a packet.
  Soundtrack(std::unique_ptr<SoundReader> reader, const VideoFormat& format, Muxer& muxer, double offset);

  /// The position of the next packet, if that is before `until`. `offset` is the video's.
  std::optional<double> due(double until, double offset);
  /// Writes the packet that is due.
  void write_next(double offset);
  Outlook outlook();
  void finish();

 private:
  bool start_copy();
  bool strip_adts(AVPacket& packet);

  std::unique_ptr<SoundReader> reader_;
  Muxer& muxer_;
  AVStream& to_;
  std::optional<SoundConverter> converter_;
  std::unique_ptr<AVBSFContext, Releaser<av_bsf_free>> adts_filter_;
  double offset_;
  /// In the units of `to_`.
  std::optional<std::int64_t> last_dts_;
};

}
