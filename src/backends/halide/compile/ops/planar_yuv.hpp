#pragma once

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// The node's first input, which is planar YUV, as 8-bit BGR or RGB.
Pixels decode_yuv(const NodeBuilder& node, const PixelFormat& to);

/// Emits the planes of NV12 or I420 from those of either.
void repack_yuv(const NodeBuilder& node);

/// Emits the planes of the node's output, which is NV12 or I420, from 8-bit BGR or RGB.
void encode_yuv(const NodeBuilder& node, const PixelFormat& from);

}
