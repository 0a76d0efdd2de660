#include "io/ffmpeg/pixels.hpp"

#include <array>

#include "core/buffer_pool.hpp"
#include "core/fail.hpp"

extern "C" {
#include <libavutil/opt.h>
#include <libswscale/swscale.h>
}

namespace skerry::io {
namespace {

struct Layout {
  AVPixelFormat ffmpeg;
  Color color;
  DType dtype = DType::u8;
};

// Where two rows have the same Skerry format, the first is the one that is written.
constexpr std::array layouts = std::to_array<Layout>({
    {AV_PIX_FMT_YUV420P, Color::i420},
    {AV_PIX_FMT_YUV422P, Color::i422},
    {AV_PIX_FMT_YUV444P, Color::i444},
    {AV_PIX_FMT_NV12, Color::nv12},
    {AV_PIX_FMT_YUVJ420P, Color::i420},
    {AV_PIX_FMT_YUVJ422P, Color::i422},
    {AV_PIX_FMT_YUVJ444P, Color::i444},
    {AV_PIX_FMT_YUVA420P, Color::i420},
    {AV_PIX_FMT_YUVA422P, Color::i422},
    {AV_PIX_FMT_YUVA444P, Color::i444},
    {AV_PIX_FMT_YUV420P10, Color::i420, DType::u16},
    {AV_PIX_FMT_YUV422P10, Color::i422, DType::u16},
    {AV_PIX_FMT_YUV444P10, Color::i444, DType::u16},
    {AV_PIX_FMT_GRAY8, Color::gray},
    {AV_PIX_FMT_BGR24, Color::bgr},
    {AV_PIX_FMT_RGB24, Color::rgb},
    {AV_PIX_FMT_BGRA, Color::bgra},
    {AV_PIX_FMT_RGBA, Color::rgba},
    {AV_PIX_FMT_GRAY16, Color::gray, DType::u16},
    {AV_PIX_FMT_BGR48, Color::bgr, DType::u16},
    {AV_PIX_FMT_RGB48, Color::rgb, DType::u16},
    {AV_PIX_FMT_BGRA64, Color::bgra, DType::u16},
    {AV_PIX_FMT_RGBA64, Color::rgba, DType::u16},
});

}

AVColorSpace ffmpeg_matrix(YuvMatrix matrix) {
  if (matrix == YuvMatrix::bt709) return AVCOL_SPC_BT709;
  return matrix == YuvMatrix::bt2020 ? AVCOL_SPC_BT2020_NCL : AVCOL_SPC_SMPTE170M;
}

AVColorRange ffmpeg_range(YuvRange range) { return range == YuvRange::full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG; }

YuvMatrix matrix_of(AVColorSpace space) {
  if (space == AVCOL_SPC_BT709 || space == AVCOL_SPC_SMPTE240M) return YuvMatrix::bt709;
  return space == AVCOL_SPC_BT2020_NCL || space == AVCOL_SPC_BT2020_CL ? YuvMatrix::bt2020 : YuvMatrix::bt601;
}

YuvRange range_of(AVColorRange range, AVPixelFormat layout) {
  const bool full = range == AVCOL_RANGE_JPEG || layout == AV_PIX_FMT_YUVJ420P || layout == AV_PIX_FMT_YUVJ422P ||
                    layout == AV_PIX_FMT_YUVJ444P || layout == AV_PIX_FMT_YUVJ440P || layout == AV_PIX_FMT_YUVJ411P;
  return full ? YuvRange::full : YuvRange::limited;
}

std::optional<PixelFormat> format_of(const AVFrame& frame) {
  for (const Layout& layout : layouts) {
    if (layout.ffmpeg != frame.format) continue;
    PixelFormat format = PixelFormat::of(layout.color, layout.dtype);
    if (format.planar()) {
      format.matrix = matrix_of(frame.colorspace);
      format.range = range_of(frame.color_range, layout.ffmpeg);
    }
    return format;
  }
  return std::nullopt;
}

AVPixelFormat ffmpeg_format(const PixelFormat& format) {
  for (const Layout& layout : layouts)
    if (layout.color == format.color && layout.dtype == format.dtype) return layout.ffmpeg;
  return AV_PIX_FMT_NONE;
}

Image padded_image(const PixelFormat& format, Size size) {
  constexpr std::ptrdiff_t alignment = 64;
  std::array<Plane, 3> planes;
  std::array<std::ptrdiff_t, 4> offsets{};
  for (int i = 0; i < format.planes(); ++i) {
    const Size plane = format.plane_size(i, size);
    const auto row = static_cast<std::ptrdiff_t>(size_of(format.dtype)) * format.plane_channels(i) * plane.width;
    planes[i].stride = (row / alignment + 2) * alignment;
    offsets[i + 1] = offsets[i] + (planes[i].stride * (plane.height + 1));
  }
  const std::shared_ptr<std::byte> memory = allocate(offsets[format.planes()]);
  for (int i = 0; i < format.planes(); ++i) planes[i].data = memory.get() + offsets[i];
  return Image::view(format, size, std::span(planes).first(format.planes()), memory);
}

Image image_of(FramePtr frame, const PixelFormat& format) {
  std::array<Plane, 3> planes;
  for (int i = 0; i < format.planes(); ++i)
    planes[i] = {reinterpret_cast<std::byte*>(frame->data[i]), frame->linesize[i]};
  const Size size{frame->width, frame->height};
  return Image::view(format, size, std::span(planes).first(format.planes()), std::move(frame));
}

FramePtr frame_of(const Image& padded) {
  const PixelFormat& format = padded.format();
  FramePtr frame(allocated(av_frame_alloc()));
  frame->format = ffmpeg_format(format);
  frame->width = padded.width();
  frame->height = padded.height();
  if (format.planar()) {
    frame->colorspace = ffmpeg_matrix(format.matrix);
    frame->color_range = ffmpeg_range(format.range);
  }
  for (int i = 0; i < format.planes(); ++i) {
    frame->data[i] = padded.row(0, i);
    frame->linesize[i] = static_cast<int>(padded.plane(i).stride);
  }
  const auto release = [](void* owner, std::uint8_t* /*data*/) { delete static_cast<Owner*>(owner); };
  const std::size_t bytes = padded.plane().stride * padded.height();
  frame->buf[0] =
      allocated(av_buffer_create(frame->data[0], bytes, release, new Owner(padded.owner()), AV_BUFFER_FLAG_READONLY));
  return frame;
}

void Scaler::prepare(const Side& from, const Side& to) {
  if (context_ && from == from_ && to == to_) return;
  context_.reset();
  const std::shared_ptr<SwsContext> context(allocated(sws_alloc_context()), sws_freeContext);
  const int from_full = from.range == YuvRange::full;
  const int to_full = to.range == YuvRange::full;
  const auto set = [&](const char* name, int value) { av_opt_set_int(context.get(), name, value, 0); };
  set("srcw", from.size.width);
  set("srch", from.size.height);
  set("src_format", from.layout);
  set("src_range", from_full);
  set("dstw", to.size.width);
  set("dsth", to.size.height);
  set("dst_format", to.layout);
  set("dst_range", to_full);
  // Else the scaler takes RGB pixels in pairs for the chroma, and pairs the last with whatever follows the row.
  const int odd_width = from.size.width % 2 != 0 ? SWS_FULL_CHR_H_INP : 0;
  set("sws_flags", SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | odd_width);
  if (sws_init_context(context.get(), nullptr, nullptr) < 0) {
    fail("cannot convert {}x{} pixels of {} to {}x{} of {}", from.size.width, from.size.height,
         av_get_pix_fmt_name(from.layout), to.size.width, to.size.height, av_get_pix_fmt_name(to.layout));
  }
  const bool from_yuv = (av_pix_fmt_desc_get(from.layout)->flags & AV_PIX_FMT_FLAG_RGB) == 0;
  const int* matrix = sws_getCoefficients(ffmpeg_matrix(from_yuv ? from.matrix : to.matrix));
  constexpr int unchanged = 1 << 16;
  sws_setColorspaceDetails(context.get(), matrix, from_full, matrix, to_full, 0, unchanged, unchanged);
  context_ = context;
  from_ = from;
  to_ = to;
}

Image Scaler::convert(const AVFrame& frame, const PixelFormat& format, Size size) {
  const auto layout = static_cast<AVPixelFormat>(frame.format);
  const bool full_gray = av_pix_fmt_desc_get(layout)->nb_components < 3 && frame.color_range != AVCOL_RANGE_MPEG;
  prepare({layout,
           {frame.width, frame.height},
           matrix_of(frame.colorspace),
           full_gray ? YuvRange::full : range_of(frame.color_range, layout)},
          {ffmpeg_format(format), size, format.matrix, format.planar() ? format.range : YuvRange::full});
  Image image = padded_image(format, size);
  const FramePtr target = frame_of(image);
  check(sws_scale(context_.get(), frame.data, frame.linesize, 0, frame.height, target->data, target->linesize),
        "cannot convert the pixels");
  return image;
}

Image Scaler::convert(const Image& image, const PixelFormat& format, Size size) {
  // FFmpeg reads past the ends of rows, and the image may be a view of memory that ends there.
  Image padded = padded_image(image.format(), image.size());
  image.copy_to(padded);
  if (image.format() == format && image.size() == size) return padded;
  return convert(*frame_of(padded), format, size);
}

}
