// Joined recordings may differ in their sound's format, and of AAC only the headers show that before decoding.
#pragma once

#include <optional>

#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

struct SoundFormat {
  int rate = 0;
  int channels = 0;

  bool operator==(const SoundFormat&) const = default;
};

/// From a track's header. Like the next, it is null unless the sound is mono, stereo or 5.1.
std::optional<SoundFormat> aac_format(const std::uint8_t* header, std::size_t size);
/// From the ADTS header that each packet of MPEG-TS has, or a new header for the track, as FLV and MP4 may bring.
std::optional<SoundFormat> aac_format(const AVPacket& packet);

}
