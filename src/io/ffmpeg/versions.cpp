#include "io/ffmpeg/versions.hpp"

#include <algorithm>
#include <bit>

// A release of FFmpeg is known by the version of its libavcodec.
#define SINCE_FFMPEG_6_0 (LIBAVCODEC_VERSION_MAJOR >= 60)
#define SINCE_FFMPEG_6_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))
#define SINCE_FFMPEG_7_0 (LIBAVCODEC_VERSION_MAJOR >= 61)
#define SINCE_FFMPEG_9_0 (LIBAVCODEC_VERSION_MAJOR >= 63)

namespace skerry::io {

AVIOContext* allocate_byte_stream(std::span<std::uint8_t> buffer, void* owner, ReadCallback read, WriteCallback write,
                                  SeekCallback seek) {
#if SINCE_FFMPEG_7_0
  const auto on_write = write;
#else
  // The two differ only in a `const`.
  const auto on_write = reinterpret_cast<int (*)(void*, std::uint8_t*, int)>(write);
#endif
  return avio_alloc_context(buffer.data(), static_cast<int>(buffer.size()), write != nullptr, owner, read, on_write,
                            seek);
}

#if SINCE_FFMPEG_6_1

bool is_key_frame(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_KEY) != 0; }

AVFieldOrder field_order(const AVFrame& frame) {
  if ((frame.flags & AV_FRAME_FLAG_INTERLACED) == 0) return AV_FIELD_PROGRESSIVE;
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0 ? AV_FIELD_TT : AV_FIELD_BB;
}

void set_field_order(AVFrame& frame, AVFieldOrder order) {
  frame.flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
  if (order != AV_FIELD_PROGRESSIVE) frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (order == AV_FIELD_TT) frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
}

AVRational raw_stream_rate(const AVStream& track) {
  return track.codecpar->framerate.num > 0 ? track.codecpar->framerate : track.avg_frame_rate;
}

std::span<const std::uint8_t> side_data(const AVStream& track, AVPacketSideDataType type) {
  const AVCodecParameters& codec = *track.codecpar;
  const AVPacketSideData* found = av_packet_side_data_get(codec.coded_side_data, codec.nb_coded_side_data, type);
  if (found == nullptr) return {};
  return {found->data, found->size};
}

std::uint8_t* new_side_data(AVStream& track, AVPacketSideDataType type, std::size_t size) {
  AVCodecParameters& codec = *track.codecpar;
  return allocated(av_packet_side_data_new(&codec.coded_side_data, &codec.nb_coded_side_data, type, size, 0))->data;
}

#else

bool is_key_frame(const AVFrame& frame) { return frame.key_frame != 0; }

AVFieldOrder field_order(const AVFrame& frame) {
  if (frame.interlaced_frame == 0) return AV_FIELD_PROGRESSIVE;
  return frame.top_field_first != 0 ? AV_FIELD_TT : AV_FIELD_BB;
}

void set_field_order(AVFrame& frame, AVFieldOrder order) {
  frame.interlaced_frame = static_cast<int>(order != AV_FIELD_PROGRESSIVE);
  frame.top_field_first = static_cast<int>(order == AV_FIELD_TT);
}

AVRational raw_stream_rate(const AVStream& track) { return track.avg_frame_rate; }

std::span<const std::uint8_t> side_data(const AVStream& track, AVPacketSideDataType type) {
  std::size_t size = 0;
  const std::uint8_t* data = av_stream_get_side_data(&track, type, &size);
  return {data, size};
}

std::uint8_t* new_side_data(AVStream& track, AVPacketSideDataType type, std::size_t size) {
  return allocated(av_stream_new_side_data(&track, type, size));
}

#endif

#if SINCE_FFMPEG_6_0

void carry_opaque(AVCodecContext& decoder, const AVPacket& /*packet*/) { decoder.flags |= AV_CODEC_FLAG_COPY_OPAQUE; }

std::intptr_t opaque_of(const AVFrame& frame) { return std::bit_cast<std::intptr_t>(frame.opaque); }

#else

void carry_opaque(AVCodecContext& decoder, const AVPacket& packet) {
  decoder.reordered_opaque = std::bit_cast<std::intptr_t>(packet.opaque);
}

std::intptr_t opaque_of(const AVFrame& frame) { return std::max<std::int64_t>(frame.reordered_opaque, 0); }

#endif

bool is_unexpected_offset(int status) {
  // Earlier releases give a bare -1.
  return status == -1 || (status == AVERROR(EIO) && logged_error().starts_with("Unexpected offset"));
}

bool ffmpeg_checks_host_names() {
  // With OpenSSL, FFmpeg 7 checks no name. FFmpeg 8 checks none for an IP address, to which any redirect may lead.
  const std::string_view build = avformat_configuration();
  return SINCE_FFMPEG_9_0 || build.find("--enable-openssl") == std::string_view::npos;
}

}
