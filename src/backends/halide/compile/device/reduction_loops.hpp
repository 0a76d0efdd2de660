#pragma once

#include "backends/halide/compile/reduction_loops.hpp"

// The functions of `reduction_loops.hpp` for a device, where the one strip is the whole picture.

namespace skerry::halide {

Func fold_on_device(const Pixels& stored, Merge merge, bool per_channel, const std::function<Expr(Expr)>& term);
Func count_levels_on_device(const Pixels& stored);

}  // namespace skerry::halide
