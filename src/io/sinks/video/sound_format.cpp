#include "io/sinks/video/sound_format.hpp"

#include <array>

extern "C" {
#include <libavutil/intreadwrite.h>
}

namespace skerry::io {
namespace {

std::optional<SoundFormat> from_codes(unsigned rate, unsigned channels) {
  constexpr std::array rates{96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350};
  if (rate >= rates.size() || (channels != 1 && channels != 2 && channels != 6)) return std::nullopt;
  return SoundFormat{rates.at(rate), static_cast<int>(channels)};
}

}

std::optional<SoundFormat> aac_format(const std::uint8_t* header, std::size_t size) {
  if (size < 2) return std::nullopt;
  return from_codes((AV_RB16(header) >> 7) & 15, (AV_RB16(header) >> 3) & 15);
}

std::optional<SoundFormat> aac_format(const AVPacket& packet) {
  if (packet.size >= 4 && AV_RB16(packet.data) >> 4 == 0xFFF)
    return from_codes((AV_RB32(packet.data) >> 10) & 15, (AV_RB32(packet.data) >> 6) & 7);
  std::size_t size = 0;
  const std::uint8_t* header = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
  return aac_format(header, size);
}

}
