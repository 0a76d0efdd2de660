#include "backends/halide/load/sampling_tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace skerry::halide {
namespace {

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

void add_point_columns(NodeCall& call, const View& view, std::span<const int> starts) {
  const std::span ranges = call.make_table(source_columns_table, 4);
  for (int plane = 0; plane < view.planes() && !view.rotated(); ++plane) {
    const std::span row = starts.subspan(start_row(plane, x_axis) * view.columns(), view.size.width);
    const auto [least, most] = std::minmax(row.front(), row.back());
    ranges[first_column_entry(plane)] = least;
    ranges[column_count_entry(plane)] = most + point_taps(view.mode) - least;
  }
}

/// A rotated region is sampled at points instead, so the wide filter gets only one pixel to read.
void add_empty_wide_filter(NodeCall& call, const View& view) {
  add_wide_filter(call, view, {1, 1}, [](int /*axis*/, int /*i*/, std::span<float> /*weights*/) { return 0; });
}

void to_tensor_tables(NodeCall& call) {
  const Sampling sampling(call.operation().params);
  const Type& source = call.input_type(0);
  const Region* region = call.operation().inputs.size() > 1 ? &call.input(1).region() : nullptr;
  const auto frame = SampledPicture::of(call.operation(), source);
  const View view{source, sampling.sampled(frame, region), sampling.size_for(frame, region), sampling.interpolation};
  add_placement(call, view);
  if (!is_wide(view.mode))
    add_point_columns(call, view, add_point_filters(call, view));
  else if (view.rotated())
    add_empty_wide_filter(call, view);
  else
    add_wide_filter(call, view);
}

const bool added = add_tables("to_tensor", to_tensor_tables);

}  // namespace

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

void add_row_line(NodeCall& call, TableId<double> id, std::span<const int> rows, int count, double slope,
                  int last_row) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (std::size_t run = 0; run < rows.size(); run += count) {
    for (int y = 0; const int row : rows.subspan(run, count)) {
      // A row at an edge holds however far beyond it the line runs.
      if (row < last_row) low = std::min(low, row - (slope * y));
      if (row > 0) high = std::max(high, row - (slope * y));
      ++y;
    }
  }
  if (std::isinf(low)) low = std::isinf(high) ? 0 : high;
  if (std::isinf(high)) high = low;
  const std::span line = call.make_table(id, line_entries);
  line[line_start] = (low + high) / 2;
  line[line_slope] = slope;
  line[line_last_row] = last_row;
  // The margin is for rounding, which grows with the numbers.
  line[line_reach] = (std::abs(high - low) / 2) + (1e-12 * (std::abs(low) + std::abs(slope * count))) + 1e-6;
}

void add_wide_filter(NodeCall& call, const View& view, std::array<int, 2> taps, const Weigh& weigh) {
  const std::span starts = call.make_table(wide_start_table, view.columns(), 2);
  for (const int axis : {x_axis, y_axis}) {
    const int rows = view.length(axis) + max_lanes;
    const std::size_t count = taps[axis];
    const std::span weights =
        call.make_table(axis == x_axis ? horizontal_weight_table : vertical_weight_table, taps[axis], rows);
    for (int i = 0; i < view.length(axis); ++i)
      starts[(axis * view.columns()) + i] = weigh(axis, i - view.corner(axis), weights.subspan(i * count, count));
    const TableId<int> fixed = axis == x_axis ? fixed_horizontal_weight_table : fixed_vertical_weight_table;
    if (call.wants(fixed))
      std::ranges::transform(weights, call.make_table(fixed, taps[axis], rows).begin(),
                             [](float weight) { return static_cast<int>(weight * (1 << pillow_weight_bits)); });
  }
  const auto [least, most] = std::ranges::minmax(starts.first(view.size.width));
  const std::span range = call.make_table(source_columns_table, 2);
  range[first_column_entry(0)] = least;
  range[column_count_entry(0)] = most + taps[x_axis] - least;
  add_row_line(call, row_line_table, starts.subspan(view.columns(), view.size.height), view.size.height,
               view.rotated() ? 0 : view.step(y_axis), view.source_length(y_axis) - taps[y_axis]);
}

void add_wide_filter(NodeCall& call, const View& view) {
  const std::array filters{view.filter(x_axis), view.filter(y_axis)};
  add_wide_filter(call, view, {filters[x_axis].taps(), filters[y_axis].taps()},
                  [&](int axis, int i, std::span<float> weights) { return filters[axis].weigh(i, weights); });
}

}  // namespace skerry::halide
