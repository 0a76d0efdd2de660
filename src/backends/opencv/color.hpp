#pragma once

#include "skerry/image.hpp"

namespace skerry::opencv {

/// From planar YUV, by its tags, into an 8-bit BGR or RGB image of the same size.
void decode_yuv(const Image& image, const Image& out);

}
