// BMP, PPM, TGA, EXR, DPX and the other formats that have no library here, by FFmpeg.
#include <algorithm>
#include <vector>

#include "io/ffmpeg/pixels.hpp"
#include "io/pictures/colors.hpp"
#include "io/pictures/decoder.hpp"
#include "io/sources/orientation_tags.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

namespace skerry::io {
namespace {

/// FFmpeg's reader of one picture chooses the codec by the first bytes, and else by the extension.
AVCodecID codec_for(const PictureBytes& bytes) {
  constexpr int probed_bytes = 1 << 16;
  const std::string start = bytes.at(0, probed_bytes);
  std::string_view rest = start;
  const auto on_read = [](void* data, std::uint8_t* target, int wanted) {
    auto& unread = *static_cast<std::string_view*>(data);
    const std::size_t count = unread.copy(reinterpret_cast<char*>(target), wanted);
    unread.remove_prefix(count);
    return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
  };
  const ByteStreamPtr stream = byte_stream(&rest, on_read, nullptr, nullptr);
  AVFormatContext* context = allocated(avformat_alloc_context());
  context->pb = stream.get();
  Dictionary options(std::map<std::string, std::string>{{"pattern_type", "none"}});
  const std::string name = "x" + bytes.extension();
  check(avformat_open_input(&context, name.c_str(), av_find_input_format("image2"), options.get()), "cannot open it");
  const std::unique_ptr<AVFormatContext, Releaser<avformat_close_input>> owner(context);
  return context->streams[0]->codecpar->codec_id;
}

FramePtr decoded(AVCodecID id, std::string_view bytes) {
  const AVCodec* decoder = avcodec_find_decoder(id);
  if (decoder == nullptr) fail("FFmpeg has no decoder for its format ({})", avcodec_get_name(id));
  const CodecPtr codec(allocated(avcodec_alloc_context3(decoder)));
  codec->max_pixels = max_picture_pixels;
  // Half a JPEG must not pass for a whole one. Other decoders would then refuse a tag that they do not know.
  if (id == AV_CODEC_ID_MJPEG) codec->err_recognition = AV_EF_EXPLODE;
  check(avcodec_open2(codec.get(), decoder, nullptr), "cannot decode it");
  const PacketPtr packet(allocated(av_packet_alloc()));
  check(av_new_packet(packet.get(), static_cast<int>(bytes.size())), "cannot decode it");
  std::ranges::copy(bytes, packet->data);
  FramePtr frame(allocated(av_frame_alloc()));
  clear_log();
  int status = avcodec_send_packet(codec.get(), packet.get());
  if (status >= 0) status = avcodec_send_packet(codec.get(), nullptr);
  if (status >= 0) status = avcodec_receive_frame(codec.get(), frame.get());
  if (status >= 0) return frame;
  // FFmpeg has no code for this.
  if (logged_error().starts_with("Picture size"))
    throw TooManyPixels(fmt::format("{}; it is over the limit of {} million pixels, so scale it down first",
                                    logged_error(), in_millions(max_picture_pixels)));
  fail("it is damaged or cut short, or of a kind that FFmpeg cannot decode ({})", cause_of(status));
}

/// The scaler would dither these, and take them through YUV.
template <class T>
Image samples_of(const AVFrame& frame, const AVPixFmtDescriptor& layout, DType dtype) {
  const int channels = layout.nb_components;
  Image image(red_first(channels, dtype), {frame.width, frame.height});
  std::array<const std::uint8_t*, 4> planes{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
  std::vector<std::uint32_t> samples(frame.width);
  for (int y = 0; y < frame.height; ++y) {
    for (int c = 0; c < channels; ++c) {
      av_read_image_line2(samples.data(), planes.data(), frame.linesize, &layout, 0, y, c, frame.width, 0, 4);
      for (int x = 0; x < frame.width; ++x) image.row<T>(y)[(x * channels) + c] = samples[x];
    }
  }
  return image;
}

Image floats_of(const AVFrame& frame, const AVPixFmtDescriptor& layout) {
  if (layout.comp[0].depth == 32) return samples_of<std::uint32_t>(frame, layout, DType::f32);
  return as_floats(samples_of<std::uint16_t>(frame, layout, DType::f16));
}

Image pixels_of(const AVFrame& frame) {
  if (const std::optional<PixelFormat> own = format_of(frame); own && !own->planar() && frame.linesize[0] > 0)
    return image_of(FramePtr(allocated(av_frame_clone(&frame))), *own);
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const auto has = [&](std::uint64_t flags) { return (layout.flags & flags) != 0; };
  const int bits = layout.comp[0].depth;
  const bool gray = layout.nb_components < 3 && !has(AV_PIX_FMT_FLAG_PAL);
  if (has(AV_PIX_FMT_FLAG_FLOAT)) return floats_of(frame, layout);
  if (gray && bits == 8) return samples_of<std::uint8_t>(frame, layout, DType::u8);
  if (bits > 8 && (gray || has(AV_PIX_FMT_FLAG_RGB)) && !has(AV_PIX_FMT_FLAG_BAYER)) {
    Image image = samples_of<std::uint16_t>(frame, layout, DType::u16);
    widen_to_16_bits(image, bits);
    return image;
  }
  const Color color = has(AV_PIX_FMT_FLAG_ALPHA) ? Color::bgra : Color::bgr;
  return Scaler().convert(frame, PixelFormat::of(gray ? Color::gray : color, bits > 8 ? DType::u16 : DType::u8),
                          {frame.width, frame.height});
}

/// Where the bytes of these two run out, FFmpeg makes up the rest.
bool is_cut(AVCodecID codec, std::string_view file, int width, int height) {
  using namespace std::string_view_literals;
  if (codec == AV_CODEC_ID_QOI) return file.rfind("\0\0\0\0\0\0\0\1"sv) == std::string_view::npos;
  if (codec != AV_CODEC_ID_BMP || file.size() < 30 || AV_RL32(&file[2]) <= file.size()) return false;
  // Some writers overstate the size of a file that holds all of its rows.
  const std::size_t row_bytes = ((std::size_t{AV_RL16(&file[28])} * width) + 31) / 32 * 4;
  return AV_RL32(&file[10]) + (row_bytes * height) > file.size();
}

class FfmpegDecoder : public PictureDecoder {
 public:
  explicit FfmpegDecoder(PictureBytes& bytes) : bytes_(&bytes) {}

  Picture decode(std::int64_t /*index*/) override {
    const AVCodecID codec = codec_for(*bytes_);
    const FramePtr frame = decoded(codec, bytes_->all());
    if (is_cut(codec, bytes_->all(), frame->width, frame->height)) fail_damaged("it ends too soon");
    // FFmpeg calls any TGA of two bytes a pixel colour. Its types 3 and 11 are gray with alpha.
    if (codec == AV_CODEC_ID_TARGA && frame->format == AV_PIX_FMT_RGB555LE && bytes_->all()[2] % 8 == 3)
      frame->format = AV_PIX_FMT_YA8;
    const AVFrameSideData* profile = av_frame_get_side_data(frame.get(), AV_FRAME_DATA_ICC_PROFILE);
    return {.pixels = pixels_of(*frame),
            .orientation = orientation_of(*frame).value_or(Orientation{}),
            .icc_profile = std::string(profile != nullptr ? as_text(profile->data, profile->size) : ""),
            .white_is_one = true};
  }

 private:
  PictureBytes* bytes_;
};

}

std::unique_ptr<PictureDecoder> open_with_ffmpeg(PictureBytes& bytes, const DecodeOptions& /*options*/) {
  return std::make_unique<FfmpegDecoder>(bytes);
}

}
