// MediaPipe's single-shot detectors, whose anchors are the centres of cells.
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

struct Layer {
  int stride;
  int anchors_per_cell;
};

/// The layers that have this many anchors for an input of this size, or none.
std::span<const Layer> layers_with(std::int64_t anchors, Size input) {
  static const std::vector<std::vector<Layer>> known{
      {{8, 2}, {16, 6}},           // faces at short range, and palms
      {{4, 1}},                    // faces at full range
      {{16, 2}, {32, 6}},          // faces for a back camera
      {{8, 2}, {16, 2}, {32, 6}},  // bodies
  };
  for (const std::vector<Layer>& layers : known) {
    std::int64_t total = 0;
    for (const Layer& layer : layers) total += Grid(input, layer.stride).cells() * layer.anchors_per_cell;
    if (total == anchors) return layers;
  }
  return {};
}

Choice choose(const OutputShapes& shapes) {
  const std::optional<std::size_t> logits = shapes.find({any_size, 1});
  if (!logits || shapes.outputs.size() != 2) return {};
  const std::size_t boxes = 1 - *logits;
  const std::int64_t anchors = shapes.rows(*logits);
  if (!shapes.fits(boxes, {anchors, any_size})) return {};
  const std::int64_t values = shapes.columns(boxes);
  if (values != any_size && (values < 4 || values % 2 != 0)) return {};
  if (anchors != any_size && shapes.input.known() && layers_with(anchors, shapes.input).empty()) return {};
  return {boxes, *logits};
}

void decode(std::span<const Matrix> chosen, Findings& findings) {
  const Matrix& boxes = chosen[0];
  const float* logits = chosen[1].numbers;
  // A little below the threshold's own logit, so that rounding loses nothing.
  const float lowest = std::fmax(0.999F * findings.lowest_score(), 0.0F);
  float lowest_logit = std::log(lowest / (1 - lowest));
  if (boxes.rows > 0) lowest_logit = std::fmin(lowest_logit, *std::max_element(logits, logits + boxes.rows));

  std::int64_t first = 0;
  for (const Layer& layer : layers_with(boxes.rows, findings.input())) {
    const Grid grid(findings.input(), layer.stride);
    const std::int64_t end = first + (grid.cells() * layer.anchors_per_cell);
    for (std::int64_t i = first; i < end; ++i) {
      if (logits[i] < lowest_logit) continue;
      const float score = 1 / (1 + std::exp(-logits[i]));
      if (!findings.wants(score)) continue;
      const Point corner = grid.corner((i - first) / layer.anchors_per_cell);
      const float x = corner.x + (static_cast<float>(layer.stride) / 2);
      const float y = corner.y + (static_cast<float>(layer.stride) / 2);
      const float* row = boxes[i];
      findings.add(centred(x + row[0], y + row[1], row[2], row[3]), score);
      for (std::int64_t k = 4; k < boxes.columns; k += 2) findings.add_point(x + row[k], y + row[k + 1]);
    }
    first = end;
  }
}

const bool defined = define_decoder({
    .name = "blazeface",
    .wants = "two outputs, of 1xNx(4 + 2 * points) and 1xNx1, where N is 896 for an input of 128x128",
    .iou = 0.3,
    .choose = choose,
    .decode = decode,
});

}
}
