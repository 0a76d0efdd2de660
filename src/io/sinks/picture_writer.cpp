#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "io/paths.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sinks/picture.hpp"
#include "io/sinks/writers.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace skerry::io {
namespace {

constexpr int default_jpeg_quality = 95;

CodecPtr encoder_for(AVCodecID id, const AVFrame& frame) {
  const AVCodec* encoder = avcodec_find_encoder(id);
  if (encoder == nullptr) fail("this FFmpeg has no encoder for {}", avcodec_get_name(id));
  CodecPtr codec(allocated(avcodec_alloc_context3(encoder)));
  codec->width = frame.width;
  codec->height = frame.height;
  codec->pix_fmt = static_cast<AVPixelFormat>(frame.format);
  codec->color_range = frame.color_range;
  codec->time_base = {1, 1};
  return codec;
}

PacketPtr encode(AVCodecContext& codec, const AVFrame& frame) {
  PacketPtr packet(allocated(av_packet_alloc()));
  check(avcodec_open2(&codec, nullptr, nullptr), "cannot encode it");
  check(avcodec_send_frame(&codec, &frame), "cannot encode it");
  check(avcodec_send_frame(&codec, nullptr), "cannot encode it");
  check(avcodec_receive_packet(&codec, packet.get()), "cannot encode it");
  return packet;
}

/// PNG's samples are red first and big-endian. The scaler would take 16 bits with alpha through YUV.
FramePtr deep_frame(const Image& picture, const PixelFormat& format) {
  const Image image = padded_image(format, picture.size());
  const int channels = format.channels;
  const bool swap = picture.format().color != format.color;
  for (int y = 0; y < image.height(); ++y) {
    auto* row = image.row<std::uint16_t>(y);
    for (int i = 0; i < image.width() * channels; ++i) row[i] = __builtin_bswap16(picture.row<std::uint16_t>(y)[i]);
    for (int i = 0; swap && i < image.width() * channels; i += channels) std::swap(row[i], row[i + 2]);
  }
  FramePtr frame = frame_of(image);
  frame->format = av_pix_fmt_swap_endianness(ffmpeg_format(format));
  return frame;
}

PacketPtr encode_png(const Image& picture) {
  const PixelFormat& from = picture.format();
  Color color = from.channels == 4 ? Color::rgba : Color::rgb;
  if (from.color == Color::gray) color = Color::gray;
  const PixelFormat format = PixelFormat::of(color, from.planar() ? DType::u8 : from.dtype);
  const FramePtr frame = format.dtype == DType::u16 ? deep_frame(picture, format)
                                                    : frame_of(Scaler().convert(picture, format, picture.size()));
  const CodecPtr codec = encoder_for(AV_CODEC_ID_PNG, *frame);
  // With a predictor, the fastest level packs a photograph better than the slowest does without.
  codec->compression_level = 1;
  av_opt_set(codec->priv_data, "pred", "up", 0);
  return encode(*codec, *frame);
}

/// libjpeg's quality scales the standard tables, and FFmpeg's quantiser does so in eighths.
int quantiser_for(int quality) {
  const double scale = quality < 50 ? 50.0 / quality : 2 - (quality / 50.0);
  return std::clamp(static_cast<int>(std::lround(12 * scale)), 1, 31);
}

PacketPtr encode_jpeg(Image picture, int quality) {
  constexpr int longest_side = 65500;
  if (std::max(picture.width(), picture.height()) > longest_side)
    refuse("a JPEG's sides end at {} pixels; save it as .png", longest_side);
  // JPEG has no tag for any other matrix.
  if (picture.format().matrix != YuvMatrix::bt601)
    picture = Scaler().convert(picture, PixelFormat::of(Color::bgr), picture.size());
  PixelFormat format = PixelFormat::of(quality > default_jpeg_quality ? Color::i444 : Color::i420);
  format.range = YuvRange::full;
  const FramePtr frame = frame_of(Scaler().convert(picture, format, picture.size()));
  const CodecPtr codec = encoder_for(AV_CODEC_ID_MJPEG, *frame);
  codec->flags |= AV_CODEC_FLAG_QSCALE;
  codec->qmin = 1;
  codec->sample_aspect_ratio = {1, 1};  // Without it there is no JFIF header.
  codec->global_quality = quantiser_for(quality) * FF_QP2LAMBDA;
  frame->quality = codec->global_quality;
  return encode(*codec, *frame);
}

class PictureWriter : public Writer {
 public:
  PictureWriter(const std::string& path, int quality)
      : file_(path), png_(extension_of(path) == ".png"), quality_(quality > 0 ? quality : default_jpeg_quality) {}

  void write(const Data& data, double /*time*/) override {
    if (data.empty()) return;
    if (std::exchange(written_, true))
      refuse("a picture holds one frame, and there are more; put {{frame}} in its name, or save it as .mp4");
    clear_log();
    const PacketPtr packet = png_ ? encode_png(picture_of(data)) : encode_jpeg(picture_of(data), quality_);
    file_.write(std::as_bytes(std::span(packet->data, packet->size)));
  }

  void finish() override {
    if (!written_) fail_without_value();
    file_.commit();
  }

 private:
  OutputFile file_;
  bool png_;
  int quality_;
  bool written_ = false;
};

}

std::unique_ptr<Writer> picture_writer(const std::string& path, const SaveOptions& options) {
  return std::make_unique<PictureWriter>(path, options.quality);
}

}
