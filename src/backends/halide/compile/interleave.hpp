#pragma once

#include <Halide.h>

namespace skerry::halide {

/// Makes a loop that stores a pixel's channels one after the other store them as one interleaved vector. Halide does so
/// only for simple formulas, and otherwise stores byte by byte, which takes five times as long.
void interleave_stores(Halide::Pipeline& pipeline);

}  // namespace skerry::halide
