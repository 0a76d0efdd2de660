#pragma once

#include <optional>

#include "io/ffmpeg/ffmpeg.hpp"
#include "io/sources/turn.hpp"

namespace skerry::io {

/// The turn that each states, if it does. A frame's overrides its track's.
std::optional<Turn> turn_of(const AVFrame& frame);
std::optional<Turn> turn_of(const AVStream& track);
/// The decoder hands it on to the packet's frame.
void set_turn(AVPacket& packet, Turn turn);

}
