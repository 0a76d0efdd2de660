// Models that decode their own boxes, as end-to-end exports of YOLO do.
#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

Choice choose(const OutputShapes& shapes) {
  const std::int64_t tail = shapes.tail.length;
  const std::optional<std::size_t> rows = shapes.find({any_size, tail == any_size ? any_size : 6 + tail});
  return rows ? Choice{*rows} : Choice{};
}

void decode(std::span<const Matrix> chosen, Findings& findings) {
  const bool turned = findings.tail().meaning == Tail::Meaning::angle;
  for (std::int64_t i = 0; i < chosen[0].rows; ++i) {
    const float* row = chosen[0][i];
    if (!findings.wants(row[4])) continue;
    findings.add(turned ? centred(row[0], row[1], row[2], row[3]) : Box{row[0], row[1], row[2], row[3]}, row[4],
                 row[5]);
    findings.add_tail(row + 6, 1);
  }
}

const bool defined = define_decoder({
    .name = "boxes",
    .wants = "an output of 1xNx6 or Nx6, with rows of x1, y1, x2, y2, score, class",
    .choose = choose,
    .decode = decode,
});

}
}
