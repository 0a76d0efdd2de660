#pragma once

namespace skerry::halide {

/// The tables that say where `to_tensor` and `resize` read. Each op makes those that its mode needs, and leaves the
/// others empty. Those that are indexed by an output column or row have `most_lanes` entries to spare.
enum SamplingTable : int {
  /// Of `int`. The part of the tensor that is not padding: left, top, right and bottom.
  covered_table,
  /// Of `float`. The 3x3 map from the tensor's pixels to the frame's. It is empty unless the region is turned.
  turn_table,
  /// Of `int`. The first pixel of each window; the row is 2 * plane + axis, where plane 1 stands for all chroma.
  point_first_table,
  /// Of `float`. The same, with one row for each tap.
  point_weight_table,
  /// Of `int`. For wide filters and `resize`: the first pixel of each window, with one row for each axis.
  first_table,
  /// Of `float`. For a wide filter, one row of weights for each output column, and for each output row.
  across_table,
  down_table,
  /// Of `int`. The first source column that a filter reads, and how many. For points, the same for chroma follows.
  columns_table,
  /// Of `double`. A line a + b * y, and a last value, such that the row for y lies within `row_slack` of the clamped
  /// line.
  /// Halide cannot see the bounds of a table, and needs them to tell which rows a strip reads.
  row_line_table,
  /// Of `int`. `resize` narrows only the source rows that it needs: these, in this order.
  kept_rows_table,
};

inline constexpr int row_slack = 2;

}
