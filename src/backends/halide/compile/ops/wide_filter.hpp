#pragma once

#include "backends/halide/compile/emitter.hpp"
#include "ops/sampling.hpp"

namespace skerry::halide {

/// Resamples `source` to the node's size, with windows of any length from its tables.
/// The source is in memory, or else is computed for a few rows at a time.
Pixels filter_wide(const NodeBuilder& node, const Pixels& source, Interpolation mode);

}
