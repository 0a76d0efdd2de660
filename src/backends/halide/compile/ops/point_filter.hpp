#pragma once

#include "backends/halide/compile/gather.hpp"
#include "ops/sampling.hpp"

namespace skerry::halide {

/// OpenCV's four weights for a position that lies `f` past the second pixel.
std::vector<Expr> cubic_weights(const Expr& f);

/// Whether this call of `to_tensor` has a turned region.
Expr region_is_turned(const NodeBuilder& node);

/// Whether what is not turned goes to `sample_upright`.
bool stacks_rows(const NodeBuilder& node, Interpolation mode);

/// Resamples each plane of `to_tensor`'s image at points. The result is of floats, by x, y and the channel, where the
/// channels of all planes follow each other.
Func sample_points(const NodeBuilder& node, const RowStages& rows, Interpolation mode);
/// The same, linearly, for what is not turned. It reads whole rows, and takes one load for each pixel from them.
Func sample_upright(const NodeBuilder& node, const RowStages& rows);

}
