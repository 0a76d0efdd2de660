#pragma once

#include "io/ffmpeg/ffmpeg.hpp"

namespace skerry::io {

/// FFmpeg's reader of V4L2 cameras, which is loaded on first use.
const AVInputFormat* v4l2_format();

/// Gives a camera's packet memory of its own. As it comes, it is one of the driver's few buffers, which closing unmaps,
/// and the frame of a raw format would keep it.
void release_driver_buffer(AVPacket& packet);

}
