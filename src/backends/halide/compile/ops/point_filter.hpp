// Nearest, bilinear and bicubic sampling for `to_tensor`. An axis-aligned region takes its windows from tables, and a
// rotated one computes them from its map.

#pragma once

#include "backends/halide/compile/gather.hpp"
#include "ops/sampling.hpp"

namespace skerry::halide {

/// OpenCV's four weights for a position that lies `f` past the second pixel.
std::vector<Expr> cubic_weights(const Expr& f);

/// Whether this call of `to_tensor` has a rotated region.
Expr region_is_rotated(const NodeBuilder& node);

/// Whether an axis-aligned region goes to `sample_axis_aligned`.
bool interleaves_rows(const NodeBuilder& node, Interpolation mode);

/// Resamples each plane of `to_tensor`'s image at points. The result is of floats, by x, y and the channel, where the
/// channels of all planes follow each other.
Func sample_points(const NodeBuilder& node, GatherLoops loops, Interpolation mode);
/// The same, linearly, for an axis-aligned region. It reads whole rows, and takes one load for each pixel from them.
Func sample_axis_aligned(const NodeBuilder& node, GatherLoops loops);

}
