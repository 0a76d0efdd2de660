// YOLOX as Megvii exports it by default: boxes are relative to their cells, and sizes are logarithms.
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

Choice choose(const OutputShapes& shapes) {
  if (shapes.outputs.size() != 1 || !shapes.fits(0, {any_size, any_size})) return {};
  if (shapes.columns(0) != any_size && shapes.columns(0) < 6) return {};
  if (!shapes.input.known() || shapes.rows(0) == any_size) return {0};
  const std::int64_t beyond_stride_32 = shapes.rows(0) - pyramid_cells(shapes.input);
  return beyond_stride_32 == 0 || beyond_stride_32 == Grid(shapes.input, 64).cells() ? Choice{0} : Choice{};
}

void decode(std::span<const Matrix> chosen, Findings& findings) {
  const Matrix& candidates = chosen[0];
  std::int64_t first = 0;
  for (int side = 8; first < candidates.rows; side *= 2) {
    const Grid grid(findings.input(), side);
    const auto stride = static_cast<float>(side);
    for (std::int64_t cell = 0; cell < grid.cells(); ++cell) {
      const float* row = candidates[first + cell];
      if (!findings.wants(row[4])) continue;
      const float* best = std::max_element(row + 5, row + candidates.columns);
      if (!findings.wants(row[4] * *best)) continue;
      const auto [x, y] = grid.corner(cell);
      findings.add(
          centred(x + (row[0] * stride), y + (row[1] * stride), std::exp(row[2]) * stride, std::exp(row[3]) * stride),
          row[4] * *best, static_cast<float>(best - (row + 5)));
    }
    first += grid.cells();
  }
}

const bool defined = define_decoder({
    .name = "yolox",
    .wants = "one output of 1 x cells x (5 + classes), with the cells of strides 8, 16 and 32 (8400 for 640x640)",
    .iou = 0.45,
    .choose = choose,
    .decode = decode,
});

}
}
