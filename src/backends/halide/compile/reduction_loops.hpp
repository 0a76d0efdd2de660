#pragma once

#include <functional>

#include "backends/halide/compile/stages.hpp"

// The loops of reductions. Each gives a strip's part of the result as a function of an index and the strip, in f64.

namespace skerry::halide {

/// The rows of a strip.
struct Strip {
  Expr first;
  Expr count;
};

Expr merged(Merge merge, const Expr& a, const Expr& b);
/// The identity element of the merge.
Expr identity_of(Merge merge, Halide::Type type);

/// Merges `term` of each element, for each channel or else for all together. A row's sum must fit the term's type.
Func fold_strip(Stages& stages, const Pixels& stored, const Strip& strip, Merge merge, bool per_channel,
                const std::function<Expr(Expr element)>& term);

/// Counts the 256 levels of each channel of u8 pixels.
Func count_levels(Stages& stages, const Pixels& stored, const Strip& strip);

}  // namespace skerry::halide
