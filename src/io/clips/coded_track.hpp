// Compressed video on its way into a clip. A packet's position is its frame's time in seconds, on a clock that only
// goes forward.
#pragma once

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/sources/orientation.hpp"

namespace skerry::io {

/// The most frames that H.264 and HEVC may show before one that was decoded earlier.
inline constexpr int most_reordered = 16;

/// What a file's header must say of packets.
class CodedTrack {
 public:
  /// `period` is the usual time between frames.
  CodedTrack(const AVStream& track, double period);
  CodedTrack(const CodedTrack& other);
  CodedTrack& operator=(const CodedTrack&) = delete;
  ~CodedTrack() = default;

  const AVCodecParameters& codec() const { return *codec_; }
  double period() const { return period_; }
  Orientation orientation() const { return orientation_; }
  void describe(AVStream& track) const;

  /// The track from this key frame on, or null if nothing changes. `size` is the frame's, or 0x0 if it is not known.
  std::shared_ptr<const CodedTrack> changed_by(const AVPacket& key, Size size) const;
  /// Whether its packets, from a key frame on, can go into a file whose header is that of `first`.
  bool continues(const CodedTrack& first) const;

 private:
  std::string_view header() const;

  std::unique_ptr<AVCodecParameters, Releaser<avcodec_parameters_free>> codec_{allocated(avcodec_parameters_alloc())};
  AVRational aspect_;
  Orientation orientation_;
  double period_;
  /// Whether the key frame brings the codec's header itself.
  bool in_band_ = false;
};

struct TimedPacket {
  bool is_key() const { return (data->flags & AV_PKT_FLAG_KEY) != 0; }

  std::shared_ptr<const AVPacket> data;
  std::shared_ptr<const CodedTrack> track;
  double position = 0;
  /// Of a key frame: the packets just before it are missing.
  bool after_gap = false;
};

/// In a buffer of its own size, where a demuxer's may be far larger.
std::shared_ptr<const AVPacket> copy_of(const AVPacket& packet);

}
