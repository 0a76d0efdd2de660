// YOLOv8 and YOLO11 as Ultralytics exports them: a column for each candidate, and no objectness.
#include <algorithm>
#include <limits>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

Choice choose(const OutputShapes& shapes) {
  if (shapes.outputs.size() != 1 || !shapes.fits(0, {any_size, any_size})) return {};
  const std::int64_t rows = shapes.rows(0);
  if (rows == any_size || shapes.tail.length == any_size) return {0};
  // These have a row for each candidate, and would be read as hundreds of classes.
  const std::int64_t cells = shapes.input.known() ? pyramid_cells(shapes.input) : 0;
  const bool older_yolo = (rows == cells || rows == 3 * cells) && rows > shapes.columns(0);
  const bool end_to_end = rows == 300 && shapes.columns(0) == 6;
  return rows >= 5 + shapes.tail.length && !older_yolo && !end_to_end ? Choice{0} : Choice{};
}

void decode(std::span<const Matrix> chosen, Findings& findings) {
  const Matrix& output = chosen[0];
  const std::int64_t tail_row = output.rows - findings.tail().length;
  // Row by row, which reads the memory in order. The class is looked up only for the few that pass.
  std::vector<float> best(output.columns, std::numeric_limits<float>::lowest());
  for (std::int64_t row = 4; row < tail_row; ++row) {
    const float* scores = output[row];
    for (std::size_t i = 0; i < best.size(); ++i) best[i] = std::max(best[i], scores[i]);
  }
  for (std::size_t i = 0; i < best.size(); ++i) {
    if (!findings.wants(best[i])) continue;
    std::int64_t row = 4;
    while (row + 1 < tail_row && output[row][i] != best[i]) ++row;
    findings.add(centred(output[0][i], output[1][i], output[2][i], output[3][i]), output[row][i],
                 static_cast<float>(row - 4));
    findings.add_tail(output[tail_row] + i, output.columns);
  }
}

const bool defined = define_decoder({
    .name = "yolov8",
    .wants = "one output of 1 x (4 + classes) x candidates",
    .iou = 0.7,
    .choose = choose,
    .decode = decode,
});

}
}
