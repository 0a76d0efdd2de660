// DETR: each query has a softmax over the classes and, last, "no object".
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  const auto width = static_cast<float>(found.input().width);
  const auto height = static_cast<float>(found.input().height);
  for (std::int64_t i = 0; i < chosen[0].rows; ++i) {
    const std::span logits(chosen[0][i], chosen[0].columns);
    const auto best = std::max_element(logits.begin(), logits.end() - 1);
    // "No object" alone bounds the score, and rules out most queries.
    if (!found.wants(1 / (1 + std::exp(logits.back() - *best)))) continue;
    float total = 0;
    for (const float logit : logits) total += std::exp(logit - *best);
    const float* box = chosen[1][i];
    if (found.wants(1 / total))
      found.add(centred(box[0] * width, box[1] * height, box[2] * width, box[3] * height), 1 / total,
                static_cast<float>(best - logits.begin()));
  }
}

const bool added = add_decoder_kernel("detr", decode);

}
}
