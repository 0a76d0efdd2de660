// Table lookups, as scalar loops between two row stages.

#pragma once

#include <functional>

#include "backends/halide/compile/stages.hpp"

namespace skerry::halide {

/// A table's entry for an index in one channel.
using Entry = std::function<Expr(const Expr& index, int channel)>;

/// Replaces each element with its entry. Unless `per_channel`, all channels take the entries of channel 0.
Pixels look_up(Stages& stages, const Pixels& indices, const Entry& entry, bool per_channel = false);

}  // namespace skerry::halide
