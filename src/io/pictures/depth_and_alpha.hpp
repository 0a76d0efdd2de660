// Brings a picture to the depth and the channels that the user asked for, and says what that cost.
#pragma once

#include "io/pictures/decoder.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// The picture as planar YUV, gray, BGR or BGRA. If depth or transparency that it made use of is lost, `options.note`
/// hears of that, after `name`.
Image with_depth_and_alpha(const Picture& picture, const OpenOptions& options, std::string_view name);

}
