#include "io/sources/frame_import.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "io/sources/orientation_tags.hpp"

namespace skerry::io {
namespace {

bool has(const AVPixFmtDescriptor& layout, std::uint64_t flags) { return (layout.flags & flags) != 0; }

PixelFormat nearest_format(const AVFrame& frame, const AVPixFmtDescriptor& layout) {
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

/// Keeps the top 8 bits of each sample of RGB or gray. The scaler would dither them, and take RGB through YUV.
Image top_bytes(const AVFrame& frame, const AVPixFmtDescriptor& layout, const PixelFormat& format) {
  Image image(format, {frame.width, frame.height});
  std::array<const std::uint8_t*, 4> planes{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
  std::vector<std::uint16_t> samples(frame.width);
  for (int y = 0; y < frame.height; ++y) {
    for (int component = 0; component < format.channels; ++component) {
      av_read_image_line(samples.data(), planes.data(), frame.linesize, &layout, 0, y, component, frame.width, 0);
      const int shift = layout.comp[component].depth - 8;
      std::uint8_t* target = image.row(y) + (format.channels - 1 - component);
      for (int x = 0; x < frame.width; ++x) target[x * format.channels] = samples[x] >> shift;
    }
  }
  return image;
}

Image image_from(FramePtr frame, Orientation orientation, Scaler& scaler) {
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame->format));
  const Size size{frame->width, frame->height};
  const std::optional<PixelFormat> own = format_of(*frame);
  PixelFormat format = own && own->planar() ? *own : nearest_format(*frame, layout);
  if (!can_reorient(format, size, orientation)) format.color = Color::i444;

  const bool top_down = std::ranges::none_of(frame->linesize, [](int stride) { return stride < 0; });
  if (own == format && top_down) return reoriented(image_of(std::move(frame), format), orientation);
  const bool deep_integers = layout.comp[0].depth > 8 && has(layout, AV_PIX_FMT_FLAG_RGB) &&
                             !has(layout, AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_BAYER);
  const bool gray_integers =
      format.color == Color::gray && layout.comp[0].depth >= 8 && !has(layout, AV_PIX_FMT_FLAG_FLOAT);
  if (deep_integers || gray_integers) return reoriented(top_bytes(*frame, layout, format), orientation);
  return reoriented(scaler.convert(*frame, format, size), orientation);
}

FrameTags tags_of(const AVFrame& frame) {
  FrameTags tags{.matrix = frame.colorspace,
                 .range = frame.color_range,
                 .primaries = frame.color_primaries,
                 .transfer = frame.color_trc,
                 .chroma_location = frame.chroma_location};
  if (frame.interlaced_frame != 0) tags.fields = frame.top_field_first != 0 ? AV_FIELD_TT : AV_FIELD_BB;
  return tags;
}

}

FrameImporter::FrameImporter(const AVStream& track, const OpenOptions& options)
    : upright_(options.upright), stated_orientation_(orientation_of(track).value_or(Orientation{})) {}

void FrameImporter::import(FramePtr pixels, Frame& frame) {
  FrameTags tags = tags_of(*pixels);
  Orientation orientation = orientation_of(*pixels).value_or(stated_orientation_);
  if (!upright_) tags.orientation = std::exchange(orientation, {});
  const Image image = image_from(std::move(pixels), orientation, scaler_);
  tags.size = image.size();
  if (!tags_ || *tags_ != tags) tags_ = std::make_shared<FrameTags>(std::move(tags));
  frame.data = image;
  frame.tags = tags_;
}

}
