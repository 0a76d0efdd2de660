// YOLOv5 as Ultralytics exports it, with the anchors already applied. YOLOv7 has the same form.
#include <algorithm>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

Choice choose(const OutputShapes& shapes) {
  const std::optional<std::size_t> output = shapes.find({any_size, any_size});
  if (!output) return {};
  // Older exports add the raw feature maps, of five axes each. Any other output belongs to another task.
  for (std::size_t i = 0; i < shapes.outputs.size(); ++i)
    if (i != *output && shapes.outputs[i].shape.size() != 5) return {};
  const std::int64_t columns = shapes.columns(*output);
  const bool yolov8 = shapes.input.known() && columns == pyramid_cells(shapes.input) && columns > shapes.rows(*output);
  return columns == any_size || (columns >= 6 && !yolov8) ? Choice{*output} : Choice{};
}

void decode(std::span<const Matrix> chosen, Findings& findings) {
  const Matrix& candidates = chosen[0];
  for (std::int64_t i = 0; i < candidates.rows; ++i) {
    const float* row = candidates[i];
    if (!findings.wants(row[4])) continue;
    const float* best = std::max_element(row + 5, row + candidates.columns);
    if (findings.wants(row[4] * *best))
      findings.add(centred(row[0], row[1], row[2], row[3]), row[4] * *best, static_cast<float>(best - (row + 5)));
  }
}

const bool defined = define_decoder({
    .name = "yolov5",
    .wants = "one output of 1 x candidates x (5 + classes)",
    .iou = 0.45,
    .choose = choose,
    .decode = decode,
});

}
}
