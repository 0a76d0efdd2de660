#pragma once

#include "skerry/data.hpp"

namespace skerry::io {

/// An image or a tensor in a form that FFmpeg has a name for: gray, BGR or RGB with or without alpha, in 8 or 16 bits,
/// or planar YUV. It refuses anything else, with the cure.
Image picture_of(const Data& data);

}
