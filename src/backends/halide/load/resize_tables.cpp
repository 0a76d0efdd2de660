#include "backends/halide/load/resize_tables.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "backends/halide/load/sampling_tables.hpp"
#include "backends/halide/load/shuffle_plan.hpp"
#include "ops/taps.hpp"

namespace skerry::halide {
namespace {

/// One output pixel's taps along an axis. Those outside the source stand for its edge.
struct Window {
  int first = 0;
  std::array<float, 4> weights{};
};

/// OpenCV's windows, to the last bit.
std::span<Window> windows_along(NodeCall& call, const View& view, int axis) {
  const AxisFilter filter = view.filter(axis);
  const int length = view.source_length(axis);
  const double enlargement = static_cast<double>(view.length(axis)) / length;
  const std::span windows = call.scratch().make<Window>(view.length(axis));
  for (int i = 0; Window& window : windows) {
    float position = 0;
    if (point_taps(view.mode) != 2) {
      window.first = filter.weigh(i, std::span(window.weights).first(filter.taps()));
    } else if (view.mode == Interpolation::linear) {
      position = filter.position(i);
      window.first = static_cast<int>(std::floor(position));
    } else {
      window.first = static_cast<int>(i * view.step(axis));
      position = std::max(static_cast<float>(i + 1 - ((window.first + 1) * enlargement)), 0.F);
      if (view.step(axis) == 2 && view.step(1 - axis) == 2) position = 0.5;
    }
    if (point_taps(view.mode) == 2) {
      // Rows are not folded at the edges, since each row's share is rounded by itself.
      const bool on_edge = axis == x_axis && (window.first < 0 || window.first >= length - 1);
      const float fraction = on_edge ? 0 : position - std::floor(position);
      window.weights = {1 - fraction, fraction};
    }
    ++i;
  }
  return windows;
}

template <class T>
void add_element_weights(NodeCall& call, TableId<T> id, std::span<const Window> windows, int taps,
                         const auto& convert) {
  if (!call.wants(id)) return;
  const std::size_t channels = call.output_type().format().channels;
  const std::size_t columns = plane_pitch((windows.size() + max_lanes) * channels);
  const int first_tap = taps == 2 ? 1 : 0;
  const std::span table = call.make_table(id, static_cast<int>(columns), taps - first_tap);
  for (int tap = first_tap; tap < taps; ++tap)
    for (std::size_t x = 0; x < windows.size(); ++x)
      std::fill_n(&table[((tap - first_tap) * columns) + (x * channels)], channels, convert(windows[x].weights[tap]));
}

void add_columns(NodeCall& call, const View& view) {
  const int taps = point_taps(view.mode);
  const std::span windows = windows_along(call, view, x_axis);
  // The fixed-point form cannot give the second tap all the weight.
  if (taps == 2 && view.source.dtype() == DType::u8)
    for (Window& window : windows)
      if (std::lrint(window.weights[1] * 2048) == 2048) window = {window.first + 1, {1, 0}};
  add_tap_columns(call, taps, [&](int x, int tap) {
    return std::clamp(windows[x].first + tap, 0, view.source_length(x_axis) - 1);
  });
  add_element_weights(call, element_weight_table, windows, taps, std::identity());
  add_element_weights(call, fixed_element_weight_table, windows, taps, [&](float weight) {
    return static_cast<std::int16_t>(taps == 2 ? 32 * (std::lrint(weight * 2048) - 1024)
                                               : std::lrint(weight * (1 << cubic_weight_bits)));
  });
}

void add_rows(NodeCall& call, const View& view) {
  const int taps = point_taps(view.mode);
  const int height = view.source_length(y_axis);
  const int rows = view.size.height;
  const bool skips_rows = height > taps * rows;
  const std::span used = call.make_table(used_rows_table, skips_rows ? taps * rows : height);
  std::iota(used.begin(), used.end(), 0);
  const std::span indices = call.make_table(resize_row_table, rows, taps);
  const std::span weights = call.make_table(resize_row_weight_table, rows, taps);
  for (int y = 0; const Window& window : windows_along(call, view, y_axis)) {
    for (int tap = 0; tap < taps; ++tap) {
      const int row = std::clamp(window.first + tap, 0, height - 1);
      const int index = skips_rows ? (y * taps) + tap : row;
      used[index] = row;
      indices[(tap * rows) + y] = index;
      weights[(tap * rows) + y] = window.weights[tap];
    }
    ++y;
  }
  const auto count = static_cast<int>(used.size());
  add_row_line(call, resize_row_line_table, indices, rows, static_cast<double>(count) / rows, count - 1);
  add_row_line(call, used_rows_line_table, used, count, static_cast<double>(height) / count, height - 1);
}

bool is_whole(double step) { return std::abs(step - std::rint(step)) < DBL_EPSILON; }

/// OpenCV's shares of an area that lies inside the source: it drops slivers, and leaves whole factors to the end.
int weigh_area(const View& view, int axis, int i, bool plain_sum, std::span<float> weights) {
  constexpr double sliver = 1e-3;
  const int length = view.source_length(axis);
  const double step = plain_sum ? std::rint(view.step(axis)) : view.step(axis);
  const double start = i * step;
  const double end = start + step;
  const double total = plain_sum ? 1 : std::min(step, length - start);
  const int first = std::min(static_cast<int>(start), length - static_cast<int>(weights.size()));
  for (int pixel = first; float& weight : weights) {
    const double share = std::min<double>(end, pixel + 1) - std::max<double>(start, pixel);
    weight = share > sliver ? static_cast<float>(share / total) : 0;
    ++pixel;
  }
  return first;
}

void add_area_filter(NodeCall& call, const View& view, bool halves) {
  const bool shrinks = view.step(x_axis) >= 1 && view.step(y_axis) >= 1;
  const DType dtype = view.source.dtype();
  const bool rounds_up = halves && view.source.format().channels != 2;
  call.make_table(mixes_two_table, !shrinks || (halves && (dtype == DType::u8 || dtype == DType::f32)) ? 1 : 0);
  const bool plain_sum = dtype != DType::f32 && shrinks && is_whole(view.step(x_axis)) && is_whole(view.step(y_axis));
  const std::span finish = call.make_table(area_finish_table, area_finish_entries);
  finish[area_gain] = plain_sum ? 1 / static_cast<float>(std::rint(view.step(x_axis) * view.step(y_axis))) : 1;
  finish[area_bias] = rounds_up ? 0.125 : 0;
  if (!shrinks) return add_wide_filter(call, view);
  const auto taps = [&](int axis) {
    return plain_sum ? static_cast<int>(std::rint(view.step(axis))) : view.filter(axis).taps();
  };
  add_wide_filter(call, view, {taps(x_axis), taps(y_axis)}, [&](int axis, int i, std::span<float> weights) {
    return weigh_area(view, axis, i, plain_sum, weights);
  });
}

/// Kernels of plan version 1 take their columns as `to_tensor` does, and their rows under a wide filter's numbers.
void add_released_tables(NodeCall& call, const View& view) {
  add_point_filters(call, view);
  call.alias(wide_start_table, resize_row_table);
  call.alias(vertical_weight_table, resize_row_weight_table);
  call.alias(row_line_table, resize_row_line_table);
}

void resize_tables(NodeCall& call) {
  const Type& source = call.input_type(0);
  const Size size = call.output_type().size();
  const View view{source, stretched(source.size(), nullptr, size), size,
                  parse_interpolation(call.operation().params.text("interpolation"))};
  if (antialiased(view.mode)) return add_wide_filter(call, view);
  const bool halves = source.size() == Size{2 * size.width, 2 * size.height};
  call.make_table(halves_table, halves ? 1 : 0);
  add_columns(call, view);
  add_rows(call, view);
  if (view.mode == Interpolation::area) add_area_filter(call, view, halves);
  if (call.wants(point_start_table)) add_released_tables(call, view);
}

const bool added = add_tables("resize", resize_tables);

}  // namespace
}  // namespace skerry::halide
