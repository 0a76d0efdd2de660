// The DetectionOutput layer of Caffe and OpenVINO, which has already suppressed its boxes.
#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  const auto width = static_cast<float>(found.input().width);
  const auto height = static_cast<float>(found.input().height);
  for (std::int64_t i = 0; i < chosen[0].rows; ++i) {
    const float* row = chosen[0][i];
    // A negative image number ends the list, and what follows it is left over from earlier runs.
    if (row[0] < 0) break;
    if (found.wants(row[2]))
      found.add({row[3] * width, row[4] * height, row[5] * width, row[6] * height}, row[2], row[1]);
  }
}

const bool added = add_decoder_kernel("ssd", decode);

}
}
