// The tables that say where `to_tensor` and `resize` read. Each output pixel is a weighted sum over a window of source
// pixels, whose length along one axis is its taps. A point filter (nearest, linear, cubic) has 1, 2 or 4 taps. A wide
// filter (area, antialias) has more, the more the picture shrinks.
//
// An op makes only the tables that its filter needs. Those that are indexed by an output column or row have `max_lanes`
// entries to spare.

#pragma once

#include "backends/halide/load/tables.hpp"
#include "ops/taps.hpp"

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
/// The same as whole numbers with `pillow_weight_bits` binary places, for the antialiased modes.
inline constexpr TableId<int> fixed_horizontal_weight_table{10};
inline constexpr TableId<int> fixed_vertical_weight_table{11};
/// For `resize` by area: the result is the weighted sum * gain + bias, rounded.
inline constexpr TableId<float> area_finish_table{12};
enum AreaFinishEntry : int { area_gain, area_bias, area_finish_entries };

/// The source columns that a filter reads. A point filter also has those of the chroma planes.
inline constexpr TableId<int> source_columns_table{7};
constexpr int first_column_entry(int plane) { return plane == 0 ? 0 : 2; }
constexpr int column_count_entry(int plane) { return first_column_entry(plane) + 1; }

/// Halide must know which source rows a strip reads, and cannot see into a table. A row line promises that the rows for
/// output row y lie within `reach` of start + slope * y, once both ends are clamped to 0..last_row. This one is for the
/// first row of a wide filter's windows.
inline constexpr TableId<double> row_line_table{8};
enum RowLineEntry : int { line_start, line_slope, line_last_row, line_reach, line_entries };

/// Makes the narrowest such line for `rows`, which has one or more runs of `count` entries, each for y from 0 on.
void add_row_line(NodeCall& call, TableId<double> id, std::span<const int> rows, int count, double slope, int last_row);

/// What one call samples, and into how many columns and rows.
struct View {
  Type source;
  Placement placement;
  Size size;
  Interpolation mode;

  bool rotated() const { return !placement.to_frame.axis_aligned(); }
  int length(int axis) const { return axis == x_axis ? size.width : size.height; }
  int source_length(int axis) const { return axis == x_axis ? source.size().width : source.size().height; }
  /// The source's pixels for each of the output's.
  double step(int axis) const { return placement.to_frame.m[4 * axis]; }
  int corner(int axis) const { return axis == x_axis ? placement.left : placement.top; }
  /// Chroma planes count as one.
  int planes() const { return source.format().planar() ? 2 : 1; }
  int columns() const { return std::max(size.width, size.height) + max_lanes; }
  AxisFilter filter(int axis, int plane = 0) const {
    const PixelFormat& format = source.format();
    return {to_plane(format, plane) * placement.to_frame, axis, format.plane_size(plane, source.size()), mode};
  }
};

/// Returns the windows' starts. A rotated region leaves the tables at zero, since its kernel works windows out itself.
std::span<const int> add_point_filters(NodeCall& call, const View& view);

/// As `AxisFilter::weigh`.
using Weigh = std::function<int(int axis, int i, std::span<float> weights)>;
void add_wide_filter(NodeCall& call, const View& view, std::array<int, 2> taps, const Weigh& weigh);
/// The same with the view's own filters.
void add_wide_filter(NodeCall& call, const View& view);

}  // namespace skerry::halide
