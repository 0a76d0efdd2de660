#pragma once

#include "io/ffmpeg/pixels.hpp"
#include "io/sources/orientation.hpp"

namespace skerry::io {

/// A decoded frame as planar YUV, 8-bit BGR or 8-bit gray, reoriented. It shares the decoder's planes where it can.
Image import_frame(FramePtr frame, Orientation orientation, Scaler& scaler);

}
