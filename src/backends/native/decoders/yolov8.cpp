// YOLOv8 and YOLO11 as Ultralytics exports them: a column for each candidate, and no objectness.
#include <algorithm>
#include <limits>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  const Matrix& output = chosen[0];
  const std::int64_t extras_row = output.rows - found.extras().length;
  // Row by row, which reads the memory in order. The class is looked up only for the few that pass.
  std::vector<float> best(output.columns, std::numeric_limits<float>::lowest());
  for (std::int64_t row = 4; row < extras_row; ++row) {
    const float* scores = output[row];
    for (std::size_t i = 0; i < best.size(); ++i) best[i] = std::max(best[i], scores[i]);
  }
  for (std::size_t i = 0; i < best.size(); ++i) {
    if (!found.wants(best[i])) continue;
    std::int64_t row = 4;
    while (row + 1 < extras_row && output[row][i] != best[i]) ++row;
    found.add(centred(output[0][i], output[1][i], output[2][i], output[3][i]), output[row][i],
              static_cast<float>(row - 4));
    found.add_extras(output[extras_row] + i, output.columns);
  }
  found.settle_units(true, {output[0], output.columns});
}

const bool added = add_decoder_kernel("yolov8", decode);

}
}
