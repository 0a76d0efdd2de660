#include "io/sinks/video/appearance.hpp"

#include <algorithm>

#include "io/ffmpeg/pixels.hpp"

namespace skerry::io {
namespace {

/// Players take untagged video for BT.601 if it is small and for BT.709 if it is large. In between they disagree.
enum class Definition : std::uint8_t { standard, between, high };

Definition definition_of(Size size) {
  if (size.width < 1280 && size.height <= 576) return Definition::standard;
  return size.height >= 720 ? Definition::high : Definition::between;
}

/// Whether frames with this tag come as the file's own YUV, which a trip through BGR and back restores.
bool is_plain_yuv(AVColorSpace matrix) {
  return std::ranges::count(
             std::array{AVCOL_SPC_UNSPECIFIED, AVCOL_SPC_BT709, AVCOL_SPC_FCC, AVCOL_SPC_BT470BG, AVCOL_SPC_SMPTE170M,
                        AVCOL_SPC_SMPTE240M, AVCOL_SPC_BT2020_NCL, AVCOL_SPC_BT2020_CL},
             matrix) > 0;
}

void keep_yuv(Appearance& look, const FrameTags& tags) {
  look.format.matrix = matrix_of(tags.matrix);
  look.format.range = range_of(tags.range, AV_PIX_FMT_YUV420P);
  look.matrix = tags.matrix;
  look.range = tags.range;
  look.chroma_location = tags.chroma_location;
  // Where players would now guess otherwise, the file says what they guessed for the source.
  const Definition source = definition_of(tags.stored_size);
  if (tags.matrix == AVCOL_SPC_UNSPECIFIED && definition_of(look.coded_size()) != source)
    look.matrix = source == Definition::standard ? AVCOL_SPC_SMPTE170M : AVCOL_SPC_BT709;
}

int rounded_up(int side, int unit) { return (side + unit - 1) / unit * unit; }

}

Size Appearance::coded_size() const {
  return turn.transpose ? Size{padded_size.height, padded_size.width} : padded_size;
}

AVRational Appearance::sample_aspect_ratio() const {
  constexpr int largest_term = 1000;
  const AVRational ratio = av_d2q(std::clamp<double>(pixel_aspect, 1.0 / largest_term, largest_term), largest_term);
  return turn.transpose ? av_inv_q(ratio) : ratio;
}

Appearance appearance_of(const Image& first, const FrameTags* tags, bool file_has_orientation) {
  Appearance look{.size = first.size(), .pixel_aspect = first.pixel_aspect(), .format = PixelFormat::of(Color::i420)};
  if (tags != nullptr) {
    look.primaries = tags->primaries;
    look.transfer = tags->transfer;
    if (file_has_orientation) {
      look.orientation = tags->orientation;
    } else {
      look.turn = tags->orientation;
    }
    if (first.size() == tags->size && look.turn == Orientation{}) look.fields = tags->fields;
  }
  // Each field is a 4:2:0 picture of its own.
  const int rows = look.fields == AV_FIELD_PROGRESSIVE ? 2 : 4;
  look.padded_size = {rounded_up(first.width(), 2), rounded_up(first.height(), rows)};
  if (tags != nullptr && is_plain_yuv(tags->matrix)) {
    keep_yuv(look, *tags);
    return look;
  }
  // The choice is ours, so the file must state it.
  const bool planar = first.format().planar();
  look.format.matrix = planar ? first.format().matrix : YuvMatrix::bt709;
  look.matrix = ffmpeg_matrix(look.format.matrix);
  look.range = ffmpeg_range(look.format.range);
  return look;
}

}
