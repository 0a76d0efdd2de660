// Models that decode their own boxes, as end-to-end exports of YOLO do.
#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  const bool rotated = found.extras().meaning == Extras::Meaning::angle;
  for (std::int64_t i = 0; i < chosen[0].rows; ++i) {
    const float* row = chosen[0][i];
    if (!found.wants(row[4])) continue;
    found.add(rotated ? centred(row[0], row[1], row[2], row[3]) : Box{row[0], row[1], row[2], row[3]}, row[4], row[5]);
    found.add_extras(row + 6, 1);
  }
}

const bool added = add_decoder_kernel("boxes", decode);

}
}
