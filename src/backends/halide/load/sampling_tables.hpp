// The tables that say where `to_tensor` and `resize` read. Each output pixel is a weighted sum over a window of source
// pixels, whose length along one axis is its taps. A point filter (nearest, linear, cubic) has 1, 2 or 4 taps. A wide
// filter (area, antialias) has more, the more the picture shrinks.
//
// An op makes only the tables that its filter needs. Those that are indexed by an output column or row have `max_lanes`
// entries to spare.

#pragma once

#include "backends/halide/load/table_id.hpp"

namespace skerry::halide {

enum Axis : int { x_axis, y_axis };

/// The part of the tensor that is not padding.
inline constexpr TableId<int> content_box_table{0};
enum BoxEntry : int { box_left, box_top, box_right, box_bottom, box_entries };

/// The 3x3 map from the tensor's pixels to the frame's. It is empty unless the region is rotated.
inline constexpr TableId<float> rotation_table{1};

/// For a point filter: the first source pixel of each window, and the weights of its taps.
inline constexpr TableId<int> point_start_table{2};
inline constexpr TableId<float> point_weight_table{3};
/// Their rows. All chroma planes share those of plane 1.
constexpr int start_row(int plane, int axis) { return (plane == 0 ? 0 : 2) + axis; }
constexpr int weight_row(int plane, int axis, int tap, int taps) { return (start_row(plane, axis) * taps) + tap; }

/// For a wide filter: the first source pixel of each window, in a row for each axis.
inline constexpr TableId<int> wide_start_table{4};
/// Its weights, in a row for each output column, and for each output row.
inline constexpr TableId<float> horizontal_weight_table{5};
inline constexpr TableId<float> vertical_weight_table{6};

/// The source columns that a filter reads. A point filter also has those of the chroma planes.
inline constexpr TableId<int> source_columns_table{7};
constexpr int first_column_entry(int plane) { return plane == 0 ? 0 : 2; }
constexpr int column_count_entry(int plane) { return first_column_entry(plane) + 1; }

/// Halide must know which source rows a strip reads, and cannot see into a table. This one promises that the row for
/// output row y lies within `row_slack` of clamp(start + slope * y, 0, last_row).
inline constexpr TableId<double> row_line_table{8};
enum RowLineEntry : int { line_start, line_slope, line_last_row, line_entries };
inline constexpr int row_slack = 2;

/// For nearest and linear `resize`: the source rows that it needs, in order.
inline constexpr TableId<int> used_rows_table{9};
/// For each of its output rows, in a row for each tap: an index into those, and its weight. No kernel has both these
/// and a wide filter's tables, whose numbers they share.
inline constexpr TableId<int> resize_row_table{4};
inline constexpr TableId<float> resize_weight_table{6};

}  // namespace skerry::halide
