// What a file says of how a frame is shown. It travels beside the frame, so that what is saved can say the same.
#pragma once

#include <string>

#include "io/sources/orientation.hpp"
#include "skerry/io.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
}

namespace skerry {

/// These describe the pixels as the pipeline got them: after tone mapping they are BT.709's, and after deinterlacing
/// there are no fields. What the file leaves open stays unspecified, whatever was assumed in reading it.
struct __attribute__((visibility("hidden"))) FrameTags {
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
  AVColorRange range = AVCOL_RANGE_UNSPECIFIED;
  AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
  AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;
  AVChromaLocation chroma_location = AVCHROMA_LOC_UNSPECIFIED;
  /// `AV_FIELD_TT` or `AV_FIELD_BB` if the rows alternate between two moments.
  AVFieldOrder fields = AV_FIELD_PROGRESSIVE;
  /// The turn that is still to be made, since `upright` is off.
  io::Orientation orientation;
  /// Of the frame. An output of another size has lost its fields.
  Size size;
  /// Before any turn. Players guess a missing matrix by it.
  Size stored_size;
  std::string icc_profile;
  /// Whether the timestamps are a sender's clock, which wraps and starts again, as in MPEG-TS, FLV and RTP.
  bool clock_may_jump = false;

  bool operator==(const FrameTags&) const = default;
};

}
