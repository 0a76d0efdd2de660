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

  bool turned() const { return !placement.to_frame.axis_aligned(); }
  int length(int axis) const { return axis == 0 ? size.width : size.height; }
  int corner(int axis) const { return axis == 0 ? placement.left : placement.top; }
  int columns() const { return std::max(size.width, size.height) + most_lanes; }
  AxisFilter filter(int axis, int plane = 0) const {
    const PixelFormat& format = source.format();
    return {to_plane(format, plane) * placement.to_frame, axis, format.plane_size(plane, source.size()), mode};
  }
};

void skip_tables(NodeCall& call, int count) {
  for (int i = 0; i < count; ++i) call.add_table<int>(0);
}

void add_placement(NodeCall& call, const View& view) {
  const auto& [to_frame, left, top, size] = view.placement;
  std::ranges::copy(std::array{left, top, left + size.width, top + size.height}, call.add_table<int>(4).begin());
  const Transform map = to_frame * Transform{{1, 0, -1.0 * left, 0, 1, -1.0 * top, 0, 0, 1}};
  const std::span turn = call.add_table<float>(view.turned() ? 9 : 0);
  for (std::size_t i = 0; i < turn.size(); ++i) turn[i] = static_cast<float>(std::clamp(map.m[i], -1e30, 1e30));
}

void add_point_filters(NodeCall& call, const View& view) {
  if (is_wide(view.mode)) return skip_tables(call, 2);
  const int rows = view.source.format().planar() ? 4 : 2;
  const int taps = point_taps(view.mode);
  const int columns = view.columns();
  const std::span firsts = call.add_table<int>(columns, rows);
  const std::span weights = call.add_table<float>(columns, rows * taps);
  std::array<float, 4> window{};
  for (int row = 0; row < rows && !view.turned(); ++row) {
    const int axis = row % 2;
    const AxisFilter filter = view.filter(axis, row / 2);
    for (int i = 0; i < view.length(axis); ++i) {
      firsts[(row * columns) + i] = filter.weigh(i - view.corner(axis), std::span(window).first(taps));
      for (int tap = 0; tap < taps; ++tap) weights[(((row * taps) + tap) * columns) + i] = window[tap];
    }
  }
}

void add_point_columns(NodeCall& call, const View& view) {
  skip_tables(call, columns_table - first_table);
  const std::span ranges = call.add_table<int>(4);
  const NodeCall::Table& firsts = call.table(point_first_table);
  for (int row = 0; row < firsts.rows && !view.turned(); row += 2) {
    const int* first = static_cast<const int*>(firsts.data) + (row * firsts.columns);
    const auto [least, most] = std::minmax(first[0], first[view.size.width - 1]);
    ranges[row] = least;
    ranges[row + 1] = most + point_taps(view.mode) - least;
  }
}

void add_row_line(NodeCall& call, double start, double slope, int last) {
  std::ranges::copy(std::array<double, 3>{start, slope, 1.0 * last}, call.add_table<double>(3).begin());
}

/// A turned region is sampled at points instead, and leaves this filter nothing to do.
void add_idle_filter(NodeCall& call, const View& view) {
  call.add_table<int>(view.columns(), 2);
  for (const int axis : {0, 1}) call.add_table<float>(1, view.length(axis) + most_lanes);
  call.add_table<int>(2);
  add_row_line(call, 0, 0, 0);
}

void add_wide_filter(NodeCall& call, const View& view) {
  const std::span firsts = call.add_table<int>(view.columns(), 2);
  const std::array filters{view.filter(0), view.filter(1)};
  for (const int axis : {0, 1}) {
    const std::size_t taps = filters[axis].taps();
    const std::span weights = call.add_table<float>(filters[axis].taps(), view.length(axis) + most_lanes);
    for (int i = 0; i < view.length(axis); ++i)
      firsts[(axis * view.columns()) + i] = filters[axis].weigh(i - view.corner(axis), weights.subspan(i * taps, taps));
  }
  const auto [least, most] = std::ranges::minmax(firsts.first(view.size.width));
  std::ranges::copy(std::array{least, most + filters[0].taps() - least}, call.add_table<int>(2).begin());

  const auto& map = view.placement.to_frame.m;
  const int taps = filters[1].taps();
  // Where an area's window is shorter than the pixel that it stands for, it lies at that pixel's start.
  const double reach = view.mode == Interpolation::area ? std::abs(map[4]) / 2 : taps / 2.0;
  add_row_line(call, map[5] + ((0.5 - view.placement.top) * map[4]) - reach, map[4], view.source.size().height - taps);
}

/// Unlike other windows, two rows are not folded at the edges, since OpenCV rounds each row's share by itself.
void add_resize_rows(NodeCall& call, const View& view) {
  const int taps = point_taps(view.mode);
  const int height = view.source.size().height;
  const int columns = view.columns();
  const AxisFilter filter = view.filter(1);
  const bool skips_rows = height > taps * view.size.height;
  const int kept_count = skips_rows ? taps * view.size.height : height;

  const std::span places = call.add_table<int>(columns, taps);
  skip_tables(call, 1);
  const std::span weights = call.add_table<float>(columns, taps);
  skip_tables(call, 1);
  const double slope = static_cast<double>(kept_count) / view.size.height;
  add_row_line(call, slope / 2, slope, kept_count - 1);
  const std::span kept = call.add_table<int>(kept_count);
  std::iota(kept.begin(), kept.end(), 0);

  for (int y = 0; y < view.size.height; ++y) {
    std::array<float, 2> window{};
    const float position = filter.position(y);
    const int first = taps == 2 ? static_cast<int>(std::floor(position)) : filter.weigh(y, window);
    if (taps == 2) window[0] = 1 - (window[1] = position - static_cast<float>(first));
    for (int tap = 0; tap < taps; ++tap) {
      weights[(tap * columns) + y] = window[tap];
      const int row = std::clamp(first + tap, 0, height - 1);
      kept[places[(tap * columns) + y] = skips_rows ? (y * taps) + tap : row] = row;
    }
  }
}

void to_tensor_tables(NodeCall& call) {
  const Sampling sampling(call.operation().params);
  const Type& source = call.input_type(0);
  const Region* region = call.operation().inputs.size() > 1 ? &call.input(1).region() : nullptr;
  const View view{source, sampling.place(source.size(), region), sampling.size_for(source.size(), region),
                  sampling.interpolation};
  add_placement(call, view);
  add_point_filters(call, view);
  if (!is_wide(view.mode)) return add_point_columns(call, view);
  (view.turned() ? add_idle_filter : add_wide_filter)(call, view);
}

void resize_tables(NodeCall& call) {
  const Type& source = call.input_type(0);
  const Size size = call.output_type().size();
  const View view{source, stretched(source.size(), nullptr, size), size,
                  parse_interpolation(call.operation().params.text("interpolation"))};
  skip_tables(call, 2);
  add_point_filters(call, view);
  if (view.mode != Interpolation::cubic) (is_wide(view.mode) ? add_wide_filter : add_resize_rows)(call, view);
}

const bool added = add_tables("to_tensor", to_tensor_tables) && add_tables("resize", resize_tables);

}
}
