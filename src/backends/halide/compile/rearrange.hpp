// Stages that only move pixels: along a row, or from rows to columns. Halide has no shuffle by a variable, and makes
// slow code of a transpose. So with AVX2 these stages call the routines in runtime/, and elsewhere they are formulas.

#pragma once

#include <vector>

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// For each tap, the columns of `source` that the op's `add_tap_columns` names. They are for readers that look only
/// along a row.
std::vector<Pixels> tap_columns(const NodeBuilder& node, const Pixels& source, int taps);

/// Rows and columns swapped, for as much as its readers ask for. `source` is in `Pixels::memory`, and only `read` of its
/// columns need be. What lies outside the source is left undefined.
Pixels transposed(Stages& stages, const Pixels& source, Keep keep, const Columns& read);

}  // namespace skerry::halide
