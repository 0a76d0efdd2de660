// The tables that say where `warp_affine` and `warp_perspective` read.

#pragma once

#include "backends/halide/load/table_id.hpp"

namespace skerry::halide {

/// What each output column, and each output row, adds to a source position, in 1/1024 of a pixel. Row 0 is for its x,
/// and row 1 for its y.
inline constexpr TableId<int> affine_column_table{0};
inline constexpr TableId<int> affine_row_table{1};

/// The 3x3 map from the output's pixels to the source's.
inline constexpr TableId<double> perspective_table{0};

}  // namespace skerry::halide
