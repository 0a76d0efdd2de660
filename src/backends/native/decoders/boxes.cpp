// Models that decode their own boxes, as end-to-end exports of YOLO do.
#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode_apart(const Matrix& boxes, const float* scores, const float* classes, CandidateList& found) {
  for (std::int64_t i = 0; i < boxes.rows; ++i)
    if (found.wants(scores[i])) found.add({boxes[i][0], boxes[i][1], boxes[i][2], boxes[i][3]}, scores[i], classes[i]);
  found.settle_units(true, {boxes.numbers, boxes.rows, 4});
}

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  if (chosen.size() > 1) return decode_apart(chosen[0], chosen[1].numbers, chosen[2].numbers, found);
  const bool rotated = found.extras().meaning == Extras::Meaning::angle;
  for (std::int64_t i = 0; i < chosen[0].rows; ++i) {
    const float* row = chosen[0][i];
    if (!found.wants(row[4])) continue;
    found.add(rotated ? centred(row[0], row[1], row[2], row[3]) : Box{row[0], row[1], row[2], row[3]}, row[4], row[5]);
    found.add_extras(row + 6, 1);
  }
  // Small numbers alone do not tell corners from centres and sizes.
  found.settle_units(false, {chosen[0].numbers, chosen[0].rows, chosen[0].columns});
}

const bool added = add_decoder_kernel("boxes", decode);

}
}
