// RT-DETR as Ultralytics exports it. A row has a centre and a size as fractions, and then either a score for each class
// or, in newer exports, one score and its class.
#include <algorithm>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

/// An older export with two classes has six columns too, but its last does not hold whole numbers.
bool names_classes(const Matrix& queries) {
  if (queries.columns != 6) return false;
  for (std::int64_t i = 0; i < queries.rows; ++i)
    if (std::abs(queries[i][5] - std::round(queries[i][5])) > 1e-3F) return false;
  return true;
}

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  const Matrix& queries = chosen[0];
  const bool named = names_classes(queries);
  for (std::int64_t i = 0; i < queries.rows; ++i) {
    const float* row = queries[i];
    const float* best = named ? row + 4 : std::max_element(row + 4, row + queries.columns);
    if (found.wants(*best))
      found.add_fractions(centred(row[0], row[1], row[2], row[3]), *best,
                          named ? row[5] : static_cast<float>(best - (row + 4)));
  }
}

const bool added = add_decoder_kernel("rtdetr", decode);

}
}
