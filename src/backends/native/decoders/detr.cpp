// DETR: each query has a softmax over the classes and, last, "no object".
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

Choice choose(const OutputShapes& shapes) {
  const std::size_t count = shapes.outputs.size();
  if (count < 2) return {};
  // Three classes make both outputs the same shape, so names count first, and then the usual order.
  const std::optional<std::size_t> named = shapes.named("pred_boxes");
  const std::size_t boxes = named ? *named : shapes.fits(1, {any_size, 4}) && shapes.named("logits") != 1 ? 1 : 0;
  const std::size_t logits = shapes.named("logits").value_or(shapes.named("pred_logits").value_or(boxes == 0 ? 1 : 0));
  if (logits == boxes || !shapes.fits(boxes, {any_size, 4}) || !shapes.fits(logits, {shapes.rows(boxes), any_size}))
    return {};
  return shapes.columns(logits) == any_size || shapes.columns(logits) >= 2 ? Choice{logits, boxes} : Choice{};
}

void decode(std::span<const Matrix> chosen, Findings& findings) {
  const auto width = static_cast<float>(findings.input().width);
  const auto height = static_cast<float>(findings.input().height);
  for (std::int64_t i = 0; i < chosen[0].rows; ++i) {
    const std::span logits(chosen[0][i], chosen[0].columns);
    const auto best = std::max_element(logits.begin(), logits.end() - 1);
    // "No object" alone bounds the score, and rules out most queries.
    if (!findings.wants(1 / (1 + std::exp(logits.back() - *best)))) continue;
    float total = 0;
    for (const float logit : logits) total += std::exp(logit - *best);
    const float* box = chosen[1][i];
    if (findings.wants(1 / total))
      findings.add(centred(box[0] * width, box[1] * height, box[2] * width, box[3] * height), 1 / total,
                   static_cast<float>(best - logits.begin()));
  }
}

const bool defined = define_decoder({
    .name = "detr",
    .wants = "logits of 1 x queries x (classes + 1) and boxes of 1 x queries x 4",
    .choose = choose,
    .decode = decode,
});

}
}
