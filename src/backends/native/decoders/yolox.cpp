// YOLOX as Megvii exports it. By default boxes are relative to their cells, and sizes are logarithms. With
// `--decode_in_inference` the shape is the same, but centres and sizes are pixels.
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

/// Whether a row's numbers are too large for an offset in cells and a logarithm, and so must be pixels.
bool is_in_pixels(const float* row, Size input) {
  const auto side = static_cast<float>(std::max(input.width, input.height));
  const float place = std::max(row[0], row[1]);
  // A wild logarithm alone tells nothing: in pixels, so large a box would have its centre away from the origin.
  return std::isfinite(place) &&
         (place > std::max(side / 8, 8.0F) || (place > 3 && std::max(row[2], row[3]) > std::log(side)));
}

/// The last cell lies farthest from the origin, and the surest one has the most exact numbers.
bool is_decoded(const Matrix& candidates, Size input) {
  if (candidates.rows == 0) return false;
  std::int64_t surest = 0;
  for (std::int64_t i = 1; i < candidates.rows; ++i)
    if (candidates[i][4] > candidates[surest][4]) surest = i;
  return is_in_pixels(candidates[candidates.rows - 1], input) || is_in_pixels(candidates[surest], input);
}

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  const Matrix& candidates = chosen[0];
  const bool decoded = is_decoded(candidates, found.input());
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
      const Box box = decoded ? centred(row[0], row[1], row[2], row[3])
                              : centred(x + (row[0] * stride), y + (row[1] * stride), std::exp(row[2]) * stride,
                                        std::exp(row[3]) * stride);
      found.add(box, row[4] * *best, static_cast<float>(best - (row + 5)));
    }
    first += grid.cells();
  }
}

const bool added = add_decoder_kernel("yolox", decode);

}
}
