#pragma once

#include "backends/halide/compile/gather.hpp"
#include "ops/sampling.hpp"

namespace skerry::halide {

/// OpenCV's four weights for a position that lies `f` past the second pixel.
std::vector<Expr> cubic_weights(const Expr& f);

/// Whether this call of `to_tensor` has a turned region.
Expr region_is_turned(const NodeBuilder& node);

/// Resamples each plane of `to_tensor`'s image at points. The result is of floats, by x, y and the channel, where the
/// channels of all planes follow each other.
Func sample_points(const NodeBuilder& node, const RowStages& rows, Interpolation mode);

}
