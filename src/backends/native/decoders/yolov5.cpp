// YOLOv5 as Ultralytics exports it, with the anchors already applied. YOLOv7 has the same form.
#include <algorithm>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  const Matrix& candidates = chosen[0];
  for (std::int64_t i = 0; i < candidates.rows; ++i) {
    const float* row = candidates[i];
    if (!found.wants(row[4])) continue;
    const float* best = std::max_element(row + 5, row + candidates.columns);
    if (found.wants(row[4] * *best))
      found.add(centred(row[0], row[1], row[2], row[3]), row[4] * *best, static_cast<float>(best - (row + 5)));
  }
  // With one row for each cell it may be a YOLOX, whose offsets and logarithms would pass for fractions.
  found.settle_units(candidates.rows != pyramid_cells(found.input()),
                     {candidates.numbers, candidates.rows, candidates.columns});
}

const bool added = add_decoder_kernel("yolov5", decode);

}
}
