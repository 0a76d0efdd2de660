// MediaPipe's single-shot detectors, whose anchors are the centres of cells.
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  const Matrix& boxes = chosen[0];
  const float* logits = chosen[1].numbers;
  // A little below the threshold's own logit, so that rounding loses nothing.
  const float lowest = std::fmax(0.999F * found.threshold(), 0.0F);
  float lowest_logit = std::log(lowest / (1 - lowest));
  if (boxes.rows > 0) lowest_logit = std::fmin(lowest_logit, *std::max_element(logits, logits + boxes.rows));

  std::int64_t first = 0;
  for (const AnchorLayer& layer : blazeface_layers(boxes.rows, found.input())) {
    const Grid grid(found.input(), layer.stride);
    const std::int64_t end = first + (grid.cells() * layer.anchors_per_cell);
    for (std::int64_t i = first; i < end; ++i) {
      if (logits[i] < lowest_logit) continue;
      const float score = 1 / (1 + std::exp(-logits[i]));
      if (!found.wants(score)) continue;
      const Point corner = grid.corner((i - first) / layer.anchors_per_cell);
      const float x = corner.x + (static_cast<float>(layer.stride) / 2);
      const float y = corner.y + (static_cast<float>(layer.stride) / 2);
      const float* row = boxes[i];
      found.add(centred(x + row[0], y + row[1], row[2], row[3]), score);
      for (std::int64_t k = 4; k < boxes.columns; k += 2) found.add_point(x + row[k], y + row[k + 1]);
    }
    first = end;
  }
}

const bool added = add_decoder_kernel("blazeface", decode);

}
}
