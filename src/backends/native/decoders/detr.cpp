// The DETR family. In DETR itself, each query has a softmax over the classes and, last, "no object". Deformable DETR,
// RT-DETR, D-FINE and RF-DETR have a sigmoid for each class, and a query may give several boxes.
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

/// Most queries find nothing. With a softmax they say so by their last logit, and with sigmoids by all being negative.
struct EmptyQueries {
  explicit EmptyQueries(const Matrix& logits) {
    // A hundred tell enough, and a handful tell nothing.
    if (logits.rows < 10) return;
    const std::int64_t count = std::min<std::int64_t>(logits.rows, 100);
    const float share = 1 / static_cast<float>(count);
    for (std::int64_t i = logits.rows - count; i < logits.rows; ++i) {
      const float* best = std::max_element(logits[i], logits[i + 1]);
      // A softmax would allow so low a logit for the winner, but training does not lead there.
      if (best + 1 == logits[i + 1] && *best > -2.5F) last_is_best += share;
      if (*best < 0) all_negative += share;
    }
  }

  float last_is_best = 0;
  float all_negative = 0;
};

void add_query(const float* box, float score, std::int64_t class_id, CandidateList& found) {
  const auto width = static_cast<float>(found.input().width);
  const auto height = static_cast<float>(found.input().height);
  found.add(centred(box[0] * width, box[1] * height, box[2] * width, box[3] * height), score,
            static_cast<float>(class_id));
}

void decode_softmax(std::span<const Matrix> chosen, CandidateList& found) {
  for (std::int64_t i = 0; i < chosen[0].rows; ++i) {
    const std::span logits(chosen[0][i], chosen[0].columns);
    const auto best = std::max_element(logits.begin(), logits.end() - 1);
    // "No object" alone bounds the score, and rules out most queries.
    if (!found.wants(1 / (1 + std::exp(logits.back() - *best)))) continue;
    float total = 0;
    for (const float logit : logits) total += std::exp(logit - *best);
    if (found.wants(1 / total)) add_query(chosen[1][i], 1 / total, best - logits.begin(), found);
  }
  if (const EmptyQueries empty(chosen[0]); empty.all_negative > 0.5F && empty.last_is_best < 0.5F)
    found.advise(
        "most queries have only negative logits and do not choose \"no object\", so the model seems to score by a "
        "sigmoid; use `decoder: detr_sigmoid`");
}

void decode_sigmoid(std::span<const Matrix> chosen, CandidateList& found) {
  const Matrix& logits = chosen[0];
  // The sigmoid rises, so a logit under one that was not wanted is not wanted either.
  float unwanted = -std::numeric_limits<float>::infinity();
  for (std::int64_t i = 0; i < logits.rows; ++i) {
    for (std::int64_t k = 0; k < logits.columns; ++k) {
      const float logit = logits[i][k];
      if (!(logit > unwanted)) continue;
      if (const float score = 1 / (1 + std::exp(-logit)); found.wants(score))
        add_query(chosen[1][i], score, k, found);
      else
        unwanted = logit;
    }
  }
  if (const EmptyQueries empty(logits); logits.columns > 1 && empty.last_is_best > 0.75F && empty.all_negative < 0.25F)
    found.advise(
        "most queries choose the last class, which seems to be the \"no object\" of a softmax; use `decoder: detr`");
}

const bool added = add_decoder_kernel("detr", decode_softmax) && add_decoder_kernel("detr_sigmoid", decode_sigmoid);

}
}
