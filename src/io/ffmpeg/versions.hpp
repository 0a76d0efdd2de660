// All that differs between the versions of FFmpeg, from 5.1 on. No other file asks which version it has.

#pragma once

#include <cstdint>
#include <span>

#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

/// `avio_alloc_context`, with a callback that writes from constant bytes.
AVIOContext* allocate_byte_stream(std::span<std::uint8_t> buffer, void* owner, ReadCallback read, WriteCallback write,
                                  SeekCallback seek);

bool is_key_frame(const AVFrame& frame);

/// AV_FIELD_PROGRESSIVE, AV_FIELD_TT or AV_FIELD_BB.
AVFieldOrder field_order(const AVFrame& frame);
void set_field_order(AVFrame& frame, AVFieldOrder order);
inline bool is_interlaced(const AVFrame& frame) { return field_order(frame) != AV_FIELD_PROGRESSIVE; }

/// The rate in the headers of a raw H.264 or HEVC stream, or else the one that its demuxer assumes.
AVRational raw_stream_rate(const AVStream& track);

/// Empty if the track has none of that type.
std::span<const std::uint8_t> side_data(const AVStream& track, AVPacketSideDataType type);
/// Returns `size` bytes for the caller to fill.
std::uint8_t* new_side_data(AVStream& track, AVPacketSideDataType type, std::size_t size);

/// Call before sending `packet`, so that `opaque_of` gives its `opaque` for the frame that it becomes.
void carry_opaque(AVCodecContext& decoder, const AVPacket& packet);
std::intptr_t opaque_of(const AVFrame& frame);

/// Whether verifying a certificate always includes its host's name.
bool ffmpeg_checks_host_names();

/// Whether opening a URL failed with `status` because the reply begins at another byte than was asked for.
bool is_unexpected_offset(int status);

/// Whether Matroska's muxer adds a codec's delay to the times of its packets.
inline constexpr bool matroska_adds_codec_delay = LIBAVFORMAT_VERSION_MAJOR >= 60;

}
