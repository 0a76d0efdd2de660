#include "io/ffmpeg/sequence_changes.hpp"

#include <utility>

#include "io/ffmpeg/bits.hpp"

namespace skerry::io {
namespace {

/// 0x0 if the packet does not state it.
Size stated_size(AVCodecID codec, const AVPacket& packet) {
  const std::unique_ptr<AVCodecParserContext, void (*)(AVCodecParserContext*)> parser(av_parser_init(codec),
                                                                                      av_parser_close);
  if (!parser) return {0, 0};
  parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  const CodecPtr context(allocated(avcodec_alloc_context3(nullptr)));
  context->codec_id = codec;
  std::uint8_t* frame = nullptr;
  int frame_bytes = 0;
  av_parser_parse2(parser.get(), context.get(), &frame, &frame_bytes, packet.data, packet.size, 0, 0, 0);
  return {context->width, context->height};
}

/// A field of the MPEG-1 or 2 header with this code, or 0.
unsigned header_bits(const AVPacket& packet, char code, std::size_t first, std::size_t count) {
  const std::string_view bytes(reinterpret_cast<const char*>(packet.data), packet.size);
  const std::size_t at = bytes.find(std::string{0, 0, 1, code});
  return at == std::string_view::npos ? 0 : bits_at(bytes.substr(at + 4), first, count);
}

}

bool SequenceChanges::comes_with(AVCodecID codec, const AVPacket& packet) {
  const bool mpeg1_or_2 = codec == AV_CODEC_ID_MPEG1VIDEO || codec == AV_CODEC_ID_MPEG2VIDEO;
  if ((!mpeg1_or_2 && codec != AV_CODEC_ID_MPEG4) || (packet.flags & AV_PKT_FLAG_KEY) == 0) return false;
  // MPEG-4 that starts with a group or a picture has its header elsewhere, and the parser would complain.
  if (!mpeg1_or_2 && (packet.size < 4 || packet.data[3] == 0xb3 || packet.data[3] == 0xb6)) return false;
  const Size size = stated_size(codec, packet);
  if (size.width == 0) return false;
  const std::optional<Size> last_size = std::exchange(size_, size);
  const unsigned last_aspect = std::exchange(aspect_code_, mpeg1_or_2 ? header_bits(packet, '\xb3', 24, 4) : 0);
  if (!last_size) return false;
  // A decoder may go on through a change of shape, and an open group then needs the frames before it.
  return size != *last_size || (aspect_code_ != last_aspect && header_bits(packet, '\xb8', 25, 1) == 1);
}

}
