#pragma once

#include <optional>

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/sources/orientation.hpp"

namespace skerry::io {

/// The orientation that each states, if it does. A frame's overrides its track's.
std::optional<Orientation> orientation_of(const AVFrame& frame);
std::optional<Orientation> orientation_of(const AVStream& track);
/// For a track that is being written. An upright one gets no tag.
void set_orientation(AVStream& track, Orientation orientation);

}
