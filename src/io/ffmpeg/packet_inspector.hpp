// Reads the headers of coded video, to learn what depends on what without decoding it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/ffmpeg/h264_references.hpp"

namespace skerry::io {

/// Whether each frame can be decoded without any other.
bool is_intra_only(AVCodecID codec);

/// What one packet, which holds one frame, means to the decoder.
struct PacketRole {
  /// The decoder gives a frame for it, and would call that a key frame.
  bool shown = true;
  bool key = false;
  /// A random access point: decoding can start here, and is exact for the frames that are not shown before it.
  bool entry = false;
  /// No other frame refers to it.
  bool disposable = false;
  /// It changes what the decoder keeps across entries, such as H.264's parameter sets.
  bool new_parameters = false;
  /// It needs no such thing from an earlier packet.
  bool self_contained = true;
  /// Its place in display order, if the codec states that. Only the order of these numbers has a meaning.
  std::optional<std::int64_t> order;
  /// As far as they are known.
  References references;
};

/// The bytes of the length before each NAL unit of H.264 or HEVC. 0 where start codes part them, and for other codecs.
std::size_t nal_length_bytes(const AVCodecParameters& track);

class PacketInspector {
 public:
  static bool knows(AVCodecID codec);

  explicit PacketInspector(const AVCodecParameters& track);

  /// Takes the packets in order. Nothing if one is damaged, or may not give exactly one frame: a lone field, say.
  std::optional<PacketRole> inspect(const AVPacket& packet, std::int64_t number);
  /// Packets were left out before the next one.
  void note_jump();
  /// The packet of a frame's stand-in.
  PacketPtr stand_in(const AVPacket& original, const References& references) const;

 private:
  std::optional<PacketRole> by_codec(std::string_view bytes);
  std::optional<PacketRole> h264(std::string_view bytes);
  std::optional<PacketRole> hevc(std::string_view bytes);
  std::optional<PacketRole> mpeg2(std::string_view bytes);
  std::optional<PacketRole> mpeg4(std::string_view bytes);
  std::optional<PacketRole> av1(std::string_view bytes);
  std::int64_t counted_order(std::string_view bytes, bool restarts);
  std::int64_t order_by_type(bool is_b_frame);

  CodecPtr context_;
  std::unique_ptr<AVCodecParserContext, void (*)(AVCodecParserContext*)> parser_{nullptr, av_parser_close};
  /// The bytes of the length before each NAL unit, or 0 where start codes part them.
  std::size_t length_bytes_ = 0;

  std::optional<H264References> references_;

  std::int64_t number_ = 0;
  /// Of the packet at hand, and of the last one that had any.
  std::string parameters_;
  std::string last_parameters_;
  bool has_all_parameters_ = false;

  /// How often the count of pictures has started again.
  std::int64_t sequences_ = 0;
  std::int64_t b_frames_ = 0;
  int top_layer_ = 0;
  bool found_disposable_ = false;
  struct Place {
    std::int64_t order;
    std::int64_t pts;
  };
  std::optional<Place> previous_;
};

}
