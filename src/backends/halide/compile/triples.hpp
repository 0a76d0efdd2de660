// Taking three channels of bytes apart, and putting them together, where shuffles stay within 16-byte blocks.
//
// Sixteen pixels fill three blocks, and no lane holds the same channel in two of them:
//
//   B G R B G R B G R B G R B G R B    G R B G R B G R B G R B G R B G    R B G R B G R B G R B G R B G R
//
// So two blends collect a channel in one block, and one shuffle puts it in order. LLVM takes twice as many by itself.

#pragma once

#include "backends/halide/compile/pixels.hpp"

namespace skerry::halide {

/// The same shuffle in those steps if it is of either kind, and else unchanged.
Expr by_blends(const Halide::Internal::Shuffle& shuffle);

}  // namespace skerry::halide
