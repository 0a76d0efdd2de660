#include "io/sources/frame_import.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "core/pixel_aspect.hpp"
#include "io/ffmpeg/versions.hpp"
#include "io/sources/hardware_decoder.hpp"
#include "io/sources/orientation_tags.hpp"
#include "io/sources/tone_map.hpp"

namespace skerry::io {
namespace {

bool has(const AVPixFmtDescriptor& layout, std::uint64_t flags) { return (layout.flags & flags) != 0; }

const AVPixFmtDescriptor& layout_of(const AVFrame& frame) {
  return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

PixelFormat nearest_format(const AVFrame& frame) {
  if (const std::optional<PixelFormat> own = format_of(frame); own && own->planar()) return *own;
  const AVPixFmtDescriptor& layout = layout_of(frame);
  if (has(layout, AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL) || std::string_view(layout.name).starts_with("xyz"))
    return PixelFormat::of(Color::bgr);
  if (layout.nb_components < 3) return PixelFormat::of(Color::gray);
  Color color = layout.log2_chroma_h == 0 ? Color::i422 : Color::i420;
  if (layout.log2_chroma_w == 0) color = Color::i444;
  PixelFormat format = PixelFormat::of(color, layout.comp[0].depth > 8 ? DType::u16 : DType::u8);
  format.matrix = matrix_of(frame.colorspace);
  format.range = range_of(frame.color_range, static_cast<AVPixelFormat>(frame.format));
  return format;
}

bool is_limited_gray(const AVFrame& frame, const PixelFormat& format) {
  return format.color == Color::gray && frame.color_range == AVCOL_RANGE_MPEG;
}

/// Keeps the top 8 bits of each sample of RGB or gray. The scaler would dither them, and take RGB through YUV.
Image top_bytes(const AVFrame& frame, const AVPixFmtDescriptor& layout, const PixelFormat& format) {
  Image image(format, {frame.width, frame.height});
  std::array<const std::uint8_t*, 4> planes{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
  std::vector<std::uint16_t> samples(frame.width);
  for (int y = 0; y < frame.height; ++y) {
    for (int component = 0; component < format.channels; ++component) {
      av_read_image_line(samples.data(), planes.data(), frame.linesize, &layout, 0, y, component, frame.width, 0);
      const int shift = layout.comp[component].depth - 8;
      if (is_limited_gray(frame, format))
        for (std::uint16_t& sample : samples)
          sample = std::clamp((((sample - (16 << shift)) * 255) + (109 << shift)) / 219, 0, 255 << shift);
      std::uint8_t* target = image.row(y) + (format.channels - 1 - component);
      for (int x = 0; x < frame.width; ++x) target[x * format.channels] = samples[x] >> shift;
    }
  }
  return image;
}

/// Shares the frame's planes if they are in that format.
Image converted(FramePtr frame, const PixelFormat& format, Scaler& scaler) {
  const AVPixFmtDescriptor& layout = layout_of(*frame);
  const bool top_down = std::ranges::none_of(frame->linesize, [](int stride) { return stride < 0; });
  if (format_of(*frame) == format && top_down && !is_limited_gray(*frame, format))
    return image_of(std::move(frame), format);
  const bool integers = !has(layout, AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_BAYER);
  if (!format.planar() && integers && layout.comp[0].depth >= (format.color == Color::gray ? 8 : 9) &&
      (format.color == Color::gray || has(layout, AV_PIX_FMT_FLAG_RGB)))
    return top_bytes(*frame, layout, format);
  return scaler.convert(*frame, format, {frame->width, frame->height});
}

/// What `tone_mapped` takes.
PixelFormat hdr_format(const AVFrame& frame, PixelFormat nearest) {
  if (!nearest.planar()) nearest = PixelFormat::of(Color::i444);
  if (nearest.color == Color::nv12) nearest.color = Color::i420;
  if (frame.colorspace == AVCOL_SPC_UNSPECIFIED || frame.colorspace == AVCOL_SPC_RGB)
    nearest.matrix = YuvMatrix::bt2020;
  nearest.dtype = DType::u16;
  return nearest;
}

/// Kernels take YUV through one of three matrices, and these are none of them.
void check_matrix(const AVFrame& frame) {
  constexpr std::array unknown{AVCOL_SPC_YCGCO, AVCOL_SPC_SMPTE2085, AVCOL_SPC_CHROMA_DERIVED_CL, AVCOL_SPC_ICTCP};
  if (std::ranges::count(unknown, frame.colorspace) > 0)
    fail("its colours are stored as {}, which cannot be read; convert it with `ffmpeg -vf zscale=matrix=709`",
         av_color_space_name(frame.colorspace));
}

FrameTags tags_of(const AVFrame& frame) {
  FrameTags tags{.matrix = frame.colorspace,
                 .range = frame.color_range,
                 .primaries = frame.color_primaries,
                 .transfer = frame.color_trc,
                 .chroma_location = frame.chroma_location,
                 .stored_size = {frame.width, frame.height}};
  // Few decoders say so themselves.
  if (has(layout_of(frame), AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) tags.matrix = AVCOL_SPC_RGB;
  tags.fields = field_order(frame);
  return tags;
}

void mark_as_bt709(FrameTags& tags) {
  tags.matrix = AVCOL_SPC_BT709;
  tags.range = AVCOL_RANGE_MPEG;
  tags.primaries = AVCOL_PRI_BT709;
  tags.transfer = AVCOL_TRC_BT709;
}

}

FrameImporter::FrameImporter(const AVStream& track, bool clock_may_jump, const OpenOptions& options)
    : clock_may_jump_(clock_may_jump),
      upright_(options.upright),
      tone_map_(options.tone_map),
      stated_aspect_(track.sample_aspect_ratio),
      stated_orientation_(orientation_of(track).value_or(Orientation{})) {}

bool FrameImporter::keeps_pixels(const AVFrame& frame) const {
  const bool turned = upright_ && orientation_of(frame).value_or(stated_orientation_) != Orientation{};
  return !turned && !(tone_map_ && is_hdr(frame.color_trc));
}

void FrameImporter::import(FramePtr pixels, Frame& frame) {
  FrameTags tags = tags_of(*pixels);
  tags.clock_may_jump = clock_may_jump_;
  Orientation orientation = orientation_of(*pixels).value_or(stated_orientation_);
  if (!upright_) tags.orientation = std::exchange(orientation, {});
  const double aspect =
      settled_pixel_aspect(av_q2d(stated_aspect_.num > 0 ? stated_aspect_ : pixels->sample_aspect_ratio));

  const bool hdr = tone_map_ && is_hdr(tags.transfer);
  const std::optional<Image> on_card = HardwareDecoder::on_card(*pixels);
  PixelFormat format = on_card ? on_card->format() : nearest_format(*pixels);
  if (format.planar()) check_matrix(*pixels);
  if (hdr) format = hdr_format(*pixels, format);
  if (!can_reorient(format, {pixels->width, pixels->height}, orientation)) format.color = Color::i444;
  if (is_limited_gray(*pixels, format)) tags.range = AVCOL_RANGE_JPEG;
  if (hdr) pixels->colorspace = ffmpeg_matrix(format.matrix);
  Image image = on_card ? *on_card : converted(std::move(pixels), format, scaler_);
  if (hdr) {
    image = tone_mapped(image, tags.transfer, tags.primaries);
    mark_as_bt709(tags);
  }
  image = reoriented(image, orientation).with_pixel_aspect(orientation.transpose ? 1 / aspect : aspect);

  // Turned, the fields are no longer rows in their order.
  if (orientation.transpose || orientation.mirror_y) tags.fields = AV_FIELD_PROGRESSIVE;
  tags.size = image.size();
  if (!tags_ || *tags_ != tags) tags_ = std::make_shared<FrameTags>(std::move(tags));
  frame.data = std::move(image);
  frame.tags = tags_;
}

}
