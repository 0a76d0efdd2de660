// Numbers from an op's tables, in forms from which Halide can work out the bounds of loops.

#pragma once

#include "backends/halide/compile/emitter.hpp"

namespace skerry::halide {

/// A number in the first row of a table.
Expr table_entry(const Halide::ImageParam& table, int index);

/// What the op's `source_columns_table` says of this plane.
Columns source_columns(const NodeBuilder& node, int plane = 0);

/// `row`, which comes from a table for output row `y`, with the bounds that this row line gives it.
Expr near_row_line(const Halide::ImageParam& line, const Expr& row, const Expr& y);

}  // namespace skerry::halide
