// A loop over a row whose last vector is shifted inwards, so that it ends with the row.
//
// Written as min(first + k * lanes, last), that costs five instructions in every turn, which is a third of a short
// loop, and a tail of its own would double the time to compile. So the loop runs twice: over all the vectors that fit,
// and then over the last one alone.

#pragma once

#include "backends/halide/compile/pixels.hpp"

namespace skerry::halide {

/// Where vector `k` starts, which is at most `last`. `k` is a loop's variable, from 0.
Expr vector_start(const Expr& k, const Expr& first, const Expr& last, int lanes);

void split_off_last_vectors(Halide::Pipeline& pipeline);

}  // namespace skerry::halide
