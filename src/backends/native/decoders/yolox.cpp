// YOLOX as Megvii exports it by default: boxes are relative to their cells, and sizes are logarithms.
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  const Matrix& candidates = chosen[0];
  std::int64_t first = 0;
  for (int side = 8; first < candidates.rows; side *= 2) {
    const Grid grid(found.input(), side);
    const auto stride = static_cast<float>(side);
    for (std::int64_t cell = 0; cell < grid.cells(); ++cell) {
      const float* row = candidates[first + cell];
      if (!found.wants(row[4])) continue;
      const float* best = std::max_element(row + 5, row + candidates.columns);
      if (!found.wants(row[4] * *best)) continue;
      const auto [x, y] = grid.corner(cell);
      found.add(
          centred(x + (row[0] * stride), y + (row[1] * stride), std::exp(row[2]) * stride, std::exp(row[3]) * stride),
          row[4] * *best, static_cast<float>(best - (row + 5)));
    }
    first += grid.cells();
  }
}

const bool added = add_decoder_kernel("yolox", decode);

}
}
