// Stages that only move pixels: along a row, or from rows to columns. Halide has no shuffle by a variable, and makes
// slow code of a transpose. So with AVX2 these stages call the routines in platform/x86/, and elsewhere they are
// formulas.

#pragma once

#include <optional>
#include <vector>

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// Some rows of a picture: the table of their numbers, and the row line that those lie near.
struct ChosenRows {
  Halide::ImageParam numbers;
  Halide::ImageParam line;
};

/// For each tap, the columns of the op's first image that its `add_tap_columns` names, in all rows or the chosen ones.
/// They are for readers that look only along a row.
std::vector<Pixels> tap_columns(const NodeBuilder& node, int taps, const std::optional<ChosenRows>& chosen = {});

/// Rows and columns swapped, for as much as its readers ask for. `source` is in `Pixels::memory`, and only `read` of
/// its columns need be. What lies outside the source is left undefined.
Pixels transposed(Stages& stages, const Pixels& source, Keep keep, const Columns& read);

}  // namespace skerry::halide
