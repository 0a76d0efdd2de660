// Turns HDR into what an ordinary screen shows, and what models were trained on.
#pragma once

#include "io/ffmpeg/ffmpeg.hpp"
#include "skerry/image.hpp"

namespace skerry::io {

inline bool is_hdr(AVColorTransferCharacteristic transfer) {
  return transfer == AVCOL_TRC_ARIB_STD_B67 || transfer == AVCOL_TRC_SMPTE2084;
}

/// From 10-bit `i420`, `i422` or `i444` in HLG or PQ, to the same layout in 8 bits of limited-range BT.709.
/// Each pixel depends on nothing but its own values, so a frame looks the same whichever others are decoded.
Image tone_mapped(const Image& hdr, AVColorTransferCharacteristic transfer, AVColorPrimaries primaries);

}
