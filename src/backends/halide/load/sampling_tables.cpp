#include "backends/halide/load/sampling_tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/halide/load/tables.hpp"
#include "ops/taps.hpp"

namespace skerry::halide {
namespace {

/// What one call samples, and into how many columns and rows.
struct View {
  Type source;
  Placement placement;
  Size size;
  Interpolation mode;

  bool rotated() const { return !placement.to_frame.axis_aligned(); }
  int length(int axis) const { return axis == x_axis ? size.width : size.height; }
  int corner(int axis) const { return axis == x_axis ? placement.left : placement.top; }
  /// Chroma planes count as one.
  int planes() const { return source.format().planar() ? 2 : 1; }
  int columns() const { return std::max(size.width, size.height) + max_lanes; }
  AxisFilter filter(int axis, int plane = 0) const {
    const PixelFormat& format = source.format();
    return {to_plane(format, plane) * placement.to_frame, axis, format.plane_size(plane, source.size()), mode};
  }
};

void add_placement(NodeCall& call, const View& view) {
  const auto& [to_frame, left, top, size] = view.placement;
  const std::span box = call.make_table(content_box_table, box_entries);
  box[box_left] = left;
  box[box_top] = top;
  box[box_right] = left + size.width;
  box[box_bottom] = top + size.height;
  const Transform map = to_frame * Transform{{1, 0, -1.0 * left, 0, 1, -1.0 * top, 0, 0, 1}};
  const std::span rotation = call.make_table(rotation_table, view.rotated() ? 9 : 0);
  for (std::size_t i = 0; i < rotation.size(); ++i) rotation[i] = static_cast<float>(std::clamp(map.m[i], -1e30, 1e30));
}

/// Returns the windows' starts. A rotated region leaves the tables at zero, since its kernel works windows out itself.
std::span<const int> add_point_filters(NodeCall& call, const View& view) {
  const int taps = point_taps(view.mode);
  const int columns = view.columns();
  const std::span starts = call.make_table(point_start_table, columns, 2 * view.planes());
  const std::span weights = call.make_table(point_weight_table, columns, 2 * view.planes() * taps);
  if (view.rotated()) return starts;
  std::array<float, 4> window{};
  for (int plane = 0; plane < view.planes(); ++plane) {
    for (const int axis : {x_axis, y_axis}) {
      const AxisFilter filter = view.filter(axis, plane);
      for (int i = 0; i < view.length(axis); ++i) {
        const int start = filter.weigh(i - view.corner(axis), std::span(window).first(taps));
        starts[(start_row(plane, axis) * columns) + i] = start;
        for (int tap = 0; tap < taps; ++tap) weights[(weight_row(plane, axis, tap, taps) * columns) + i] = window[tap];
      }
    }
  }
  return starts;
}

void add_point_columns(NodeCall& call, const View& view, std::span<const int> starts) {
  const std::span ranges = call.make_table(source_columns_table, 4);
  for (int plane = 0; plane < view.planes() && !view.rotated(); ++plane) {
    const std::span row = starts.subspan(start_row(plane, x_axis) * view.columns(), view.size.width);
    const auto [least, most] = std::minmax(row.front(), row.back());
    ranges[first_column_entry(plane)] = least;
    ranges[column_count_entry(plane)] = most + point_taps(view.mode) - least;
  }
}

void add_row_line(NodeCall& call, double start, double slope, int last_row) {
  const std::span line = call.make_table(row_line_table, line_entries);
  line[line_start] = start;
  line[line_slope] = slope;
  line[line_last_row] = last_row;
}

TableId<float> wide_weight_table(int axis) { return axis == x_axis ? horizontal_weight_table : vertical_weight_table; }

/// A rotated region is sampled at points instead, so the wide filter gets no columns to read.
void add_empty_wide_filter(NodeCall& call, const View& view) {
  call.make_table(wide_start_table, view.columns(), 2);
  for (const int axis : {x_axis, y_axis}) call.make_table(wide_weight_table(axis), 1, view.length(axis) + max_lanes);
  call.make_table(source_columns_table, 2);
  add_row_line(call, 0, 0, 0);
}

void add_wide_filter(NodeCall& call, const View& view) {
  const std::span starts = call.make_table(wide_start_table, view.columns(), 2);
  const std::array filters{view.filter(x_axis), view.filter(y_axis)};
  for (const int axis : {x_axis, y_axis}) {
    const std::size_t taps = filters[axis].taps();
    const std::span weights =
        call.make_table(wide_weight_table(axis), filters[axis].taps(), view.length(axis) + max_lanes);
    for (int i = 0; i < view.length(axis); ++i)
      starts[(axis * view.columns()) + i] = filters[axis].weigh(i - view.corner(axis), weights.subspan(i * taps, taps));
  }
  const auto [least, most] = std::ranges::minmax(starts.first(view.size.width));
  const std::span range = call.make_table(source_columns_table, 2);
  range[first_column_entry(0)] = least;
  range[column_count_entry(0)] = most + filters[x_axis].taps() - least;

  const double slope = view.placement.to_frame.m[4];
  const double offset = view.placement.to_frame.m[5];
  const int taps = filters[y_axis].taps();
  // Where an area's window is shorter than the pixel that it stands for, it lies at that pixel's start.
  const double radius = view.mode == Interpolation::area ? std::abs(slope) / 2 : taps / 2.0;
  add_row_line(call, offset + ((0.5 - view.placement.top) * slope) - radius, slope, view.source.size().height - taps);
}

/// Unlike other windows, two rows are not folded at the edges, since OpenCV rounds each row's share by itself.
void add_resize_rows(NodeCall& call, const View& view) {
  const int taps = point_taps(view.mode);
  const int height = view.source.size().height;
  const int columns = view.columns();
  const AxisFilter filter = view.filter(y_axis);
  const bool skips_rows = height > taps * view.size.height;
  const int used_count = skips_rows ? taps * view.size.height : height;

  const std::span indices = call.make_table(resize_row_table, columns, taps);
  const std::span weights = call.make_table(resize_weight_table, columns, taps);
  const double slope = static_cast<double>(used_count) / view.size.height;
  add_row_line(call, slope / 2, slope, used_count - 1);
  const std::span used = call.make_table(used_rows_table, used_count);
  std::iota(used.begin(), used.end(), 0);

  for (int y = 0; y < view.size.height; ++y) {
    std::array<float, 2> window{};
    const float position = filter.position(y);
    const int first = taps == 2 ? static_cast<int>(std::floor(position)) : filter.weigh(y, window);
    if (taps == 2) {
      const float fraction = position - static_cast<float>(first);
      window = {1 - fraction, fraction};
    }
    for (int tap = 0; tap < taps; ++tap) {
      const int row = std::clamp(first + tap, 0, height - 1);
      const int index = skips_rows ? (y * taps) + tap : row;
      used[index] = row;
      indices[(tap * columns) + y] = index;
      weights[(tap * columns) + y] = window[tap];
    }
  }
}

void to_tensor_tables(NodeCall& call) {
  const Sampling sampling(call.operation().params);
  const Type& source = call.input_type(0);
  const Region* region = call.operation().inputs.size() > 1 ? &call.input(1).region() : nullptr;
  const View view{source, sampling.sampled(source.size(), region), sampling.size_for(source.size(), region),
                  sampling.interpolation};
  add_placement(call, view);
  if (!is_wide(view.mode))
    add_point_columns(call, view, add_point_filters(call, view));
  else if (view.rotated())
    add_empty_wide_filter(call, view);
  else
    add_wide_filter(call, view);
}

void resize_tables(NodeCall& call) {
  const Type& source = call.input_type(0);
  const Size size = call.output_type().size();
  const View view{source, stretched(source.size(), nullptr, size), size,
                  parse_interpolation(call.operation().params.text("interpolation"))};
  if (is_wide(view.mode)) return add_wide_filter(call, view);
  add_point_filters(call, view);
  if (view.mode != Interpolation::cubic) add_resize_rows(call, view);
}

const bool added = add_tables("to_tensor", to_tensor_tables) && add_tables("resize", resize_tables);

}
}
