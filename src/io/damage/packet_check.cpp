#include "io/damage/packet_check.hpp"

#include <array>
#include <utility>

#include "io/damage/framing.hpp"
#include "io/ffmpeg/packet_inspector.hpp"

namespace skerry::io {
namespace {

/// In these, zeros may only lead up to a start code, 00 00 01.
constexpr std::array with_start_codes{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG1VIDEO,
                                      AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4};
/// These may code a flat picture as zeros, but only after a header.
constexpr std::array with_headers{AV_CODEC_ID_VP8,  AV_CODEC_ID_MJPEG, AV_CODEC_ID_MSMPEG4V2, AV_CODEC_ID_MSMPEG4V3,
                                  AV_CODEC_ID_WMV1, AV_CODEC_ID_WMV2,  AV_CODEC_ID_FLV1,      AV_CODEC_ID_H263};
/// A shorter packet of zeros may stand for a repeated frame.
constexpr std::size_t header_bytes = 8;

bool starts_with_start_code(std::string_view packet) {
  const std::size_t zeros = leading_zeros(packet);
  return zeros >= 2 && byte_at(packet, zeros) == 1;
}

/// A packet of AV1 may hold hidden frames before the one that is shown, and is decoded without that one too.
bool has_blank_obu(std::string_view packet) {
  const std::unique_ptr<ContainerFraming> framing = obu_framing();
  while (!packet.empty() && packet[0] != 0) {
    const Unit unit = framing->next(packet, 0);
    // The last one need not state its size.
    if (unit.kind != Unit::Kind::sound) return false;
    packet = slice(packet, unit.length);
  }
  return !packet.empty();
}

/// Likewise in VP9, where an index at the packet's end tells a hidden frame from the one after it.
bool is_broken_vp9(std::string_view packet) {
  const std::size_t after_profile = bits_at(packet, 2, 2) == 3 ? 5 : 4;
  const bool hidden = bits_at(packet, after_profile) == 0 && bits_at(packet, after_profile + 2) == 0;
  return packet.starts_with('\0') || (hidden && ends_in_zeros(packet));
}

bool breaks_start_codes(std::string_view packet) {
  for (std::size_t end = end_of_zero_run(packet); end < packet.size(); end = end_of_zero_run(packet)) {
    if (packet[end] != 1) return true;
    packet.remove_prefix(end);
  }
  return false;
}

}

PacketCheck::PacketCheck(const AVCodecParameters& track)
    : codec_(track.codec_id), length_bytes_(nal_length_bytes(track)) {}

bool PacketCheck::is_damaged(std::string_view packet) {
  const bool is_first = std::exchange(is_first_, false);
  if (codec_ == AV_CODEC_ID_MJPEG) ending_.note(packet.rfind("\xff\xd9") == std::string_view::npos);
  if (codec_ == AV_CODEC_ID_AV1) return has_blank_obu(packet);
  if (codec_ == AV_CODEC_ID_VP9) return is_broken_vp9(packet);
  if (packet.size() < header_bytes) return false;
  const std::size_t zeros = leading_zeros(packet);
  if (std::ranges::count(with_headers, codec_) > 0) return zeros >= header_bytes;
  if (std::ranges::count(with_start_codes, codec_) == 0) return false;
  if (length_bytes_ > 0) return zeros >= header_bytes || breaks_lengths(packet);
  ending_.note(ends_in_zeros(packet));
  if (!starts_with_start_code(packet)) return zeros >= header_bytes;
  return (is_first && zeros >= long_zero_run) || breaks_start_codes(packet);
}

/// H.264 and HEVC as MP4 and Matroska hold them, with a length before each NAL unit.
bool PacketCheck::breaks_lengths(std::string_view packet) const {
  // Some writers keep the start codes, whatever the track's header says.
  const bool may_have_start_codes = big_endian(packet, 0, 4) == 1;
  while (packet.size() > length_bytes_) {
    const auto length = static_cast<std::size_t>(big_endian(packet, 0, length_bytes_));
    packet.remove_prefix(length_bytes_);
    if (length == 0 && leading_zeros(packet) == packet.size()) return packet.size() >= long_zero_run;
    if (length == 0 || length > packet.size()) return !may_have_start_codes;
    // Zeros may pad a unit's end, and a camera's own notes (SEI) may hold anything.
    const std::string_view unit = packet.substr(0, length);
    const bool is_slice = codec_ == AV_CODEC_ID_H264 ? bits_at(unit, 3, 5) <= 5 : bits_at(unit, 1, 6) < 32;
    if (const std::size_t end = end_of_zero_run(unit); is_slice && end < unit.size() && unit[end] != 1) return true;
    packet.remove_prefix(length);
  }
  return false;
}

}
