// The DetectionOutput layer of Caffe and OpenVINO, which has already suppressed its boxes.
#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

Choice choose(const OutputShapes& shapes) {
  const std::optional<std::size_t> rows = shapes.find({any_size, 7});
  return rows ? Choice{*rows} : Choice{};
}

void decode(std::span<const Matrix> chosen, Findings& findings) {
  const auto width = static_cast<float>(findings.input().width);
  const auto height = static_cast<float>(findings.input().height);
  for (std::int64_t i = 0; i < chosen[0].rows; ++i) {
    const float* row = chosen[0][i];
    // A negative image number ends the list, and what follows it is left over from earlier runs.
    if (row[0] < 0) break;
    if (findings.wants(row[2]))
      findings.add({row[3] * width, row[4] * height, row[5] * width, row[6] * height}, row[2], row[1]);
  }
}

const bool defined = define_decoder({
    .name = "ssd",
    .wants = "an output of 1x1xNx7, with rows of image, class, score, x1, y1, x2, y2",
    .choose = choose,
    .decode = decode,
});

}
}
