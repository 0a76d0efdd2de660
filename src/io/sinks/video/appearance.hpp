// Chooses the size, the pixels and the tags of a saved video, so that it looks in a player as its source does.
#pragma once

#include "io/frame_tags.hpp"

namespace skerry::io {

struct Appearance {
  /// Of the pictures, and with the padding that 4:2:0 needs.
  Size size;
  Size padded_size;
  double pixel_aspect = 1;
  /// 8-bit 4:2:0, with the matrix and the range by which the pipeline reads the source.
  PixelFormat format;
  /// The turn that is made in the pixels, since the file has no tag for it.
  Orientation turn;

  // What the file says.
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
  AVColorRange range = AVCOL_RANGE_UNSPECIFIED;
  AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
  AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;
  AVChromaLocation chroma_location = AVCHROMA_LOC_UNSPECIFIED;
  AVFieldOrder fields = AV_FIELD_PROGRESSIVE;
  Orientation orientation;

  /// After the turn.
  Size coded_size() const;
  AVRational sample_aspect_ratio() const;
};

/// From the first picture and the tags of the frame that it was made from. They are null if that was no video's.
Appearance appearance_of(const Image& first, const FrameTags* tags, bool file_has_orientation);

}
