// Finds the peak of each keypoint's heat map, for `to_points`.
#include <algorithm>
#include <cmath>

#include "backends/native/floats.hpp"
#include "core/kernel_table.hpp"
#include "ops/readouts.hpp"

namespace skerry {
namespace {

/// How far from the middle one of three samples the top of their parabola lies. Positive samples are fitted by their
/// logarithms, which is exact for the Gaussian that such models are trained to draw.
double vertex_offset(double before, double peak, double after) {
  if (before > 0 && after > 0) {
    before = std::log(before);
    peak = std::log(peak);
    after = std::log(after);
  }
  const double offset = (after - before) / (2 * ((2 * peak) - before - after));
  return std::isfinite(offset) ? offset : 0;
}

void heatmap_peaks(const Operation& operation, Call& call) {
  const Tensor tensor = as_floats(call.inputs[0].tensor());
  const HeatmapAxes axes = heatmap_axes(tensor.shape(), operation.params);
  const auto [width, height] = axes.size;
  const double origin = operation.params["corner"] == true ? 0 : 0.5;
  const Tensor peaks(DType::f32, {axes.maps, 3});
  for (std::int64_t map = 0; map < axes.maps; ++map) {
    const float* first = tensor.values<float>().data() + (map * axes.map_stride);
    const auto at = [&](std::int64_t cell) { return first[cell * axes.cell_stride]; };
    std::int64_t best = 0;
    for (std::int64_t cell = 1; cell < std::int64_t{width} * height; ++cell)
      if (at(cell) > at(best) || std::isnan(at(best))) best = cell;

    const auto fraction = [&](std::int64_t place, int length, std::int64_t step) {
      const bool inner = place > 0 && place < length - 1;
      const double offset = inner ? vertex_offset(at(best - step), at(best), at(best + step)) : 0;
      return static_cast<float>((static_cast<double>(place) + origin + offset) / length);
    };
    const std::array peak{fraction(best % width, width, 1), fraction(best / width, height, width), at(best)};
    std::ranges::copy(peak, peaks.values<float>().begin() + (3 * map));
  }
  call.outputs[0] = peaks;
}

const bool added = add_kernel("native", {"heatmap_peaks", heatmap_peaks});

}
}
