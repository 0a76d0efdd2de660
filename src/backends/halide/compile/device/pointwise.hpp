#pragma once

#include "backends/halide/compile/stages.hpp"

namespace skerry::halide {

/// The kernel of an output that reads each picture only at its own element, or nothing for any other. A thread that
/// loads single bytes keeps too few in flight to use the memory's bandwidth. So this kernel has a second form, for
/// aligned rows, in which each thread takes a vector.
std::optional<Func> write_pointwise(const Stages::Output& output);

}  // namespace skerry::halide
