#pragma once

#include <string_view>

#include "io/damage/bytes.hpp"
#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

/// Finds zeroed sectors in coded frames. Decoders may drop such a frame without an error, or take it for the start of a
/// recording between key frames. This needs no decoding, so also covers the frames that are left undecoded.
class PacketCheck {
 public:
  explicit PacketCheck(const AVCodecParameters& track);

  /// Takes the packets in order.
  bool is_damaged(std::string_view packet);
  /// Whether the last one ended as a cut or zeroed frame does, and no earlier one.
  bool last_is_unfinished() const { return ending_.is_new(); }

 private:
  bool breaks_lengths(std::string_view packet) const;

  AVCodecID codec_;
  std::size_t length_bytes_;
  bool is_first_ = true;
  OddEnding ending_;
};

}
