// YOLOv7 exported end to end, with its suppression. Its other exports have the form of YOLOv5.
#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  for (std::int64_t i = 0; i < chosen[0].rows; ++i) {
    const float* row = chosen[0][i];
    if (found.wants(row[6])) found.add({row[1], row[2], row[3], row[4]}, row[6], row[5]);
  }
}

const bool added = add_decoder_kernel("yolov7", decode);

}
}
