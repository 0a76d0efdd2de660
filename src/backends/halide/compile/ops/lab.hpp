#pragma once

#include "backends/halide/compile/stages.hpp"

namespace skerry::halide {

/// Between 8-bit Lab and 8-bit BGR or RGB, whichever `primaries` says.
Pixels to_lab(Stages& stages, const Pixels& source, const PixelFormat& primaries);
Pixels from_lab(Stages& stages, const Pixels& source, const PixelFormat& primaries);

}  // namespace skerry::halide
