// YuNet, from libfacedetection: one face and five points for each cell of three feature maps.
#include <array>
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

constexpr std::array strides{8, 16, 32};
constexpr std::array<std::pair<const char*, int>, 4> heads{{{"cls_", 1}, {"obj_", 1}, {"bbox_", 4}, {"kps_", 10}}};

Choice choose(const OutputShapes& shapes) {
  Choice choice;
  for (const int stride : strides) {
    const std::int64_t cells = shapes.input.known() ? Grid(shapes.input, stride).cells() : any_size;
    for (const auto& [prefix, columns] : heads) {
      const std::optional<std::size_t> output = shapes.named(prefix + std::to_string(stride));
      if (!output || !shapes.fits(*output, {cells, columns})) return {};
      choice.push_back(*output);
    }
  }
  return choice;
}

void decode(std::span<const Matrix> chosen, Findings& findings) {
  for (std::size_t level = 0; level < strides.size(); ++level) {
    const std::span<const Matrix> own = chosen.subspan(level * heads.size(), heads.size());
    const Grid grid(findings.input(), strides[level]);
    const auto stride = static_cast<float>(grid.stride);
    for (std::int64_t i = 0; i < grid.cells(); ++i) {
      const float score = own[0].numbers[i] * own[1].numbers[i];
      if (!findings.wants(score)) continue;
      const auto [x, y] = grid.corner(i);
      const float* box = own[2][i];
      const float* points = own[3][i];
      findings.add(
          centred(x + (box[0] * stride), y + (box[1] * stride), std::exp(box[2]) * stride, std::exp(box[3]) * stride),
          score);
      for (int k = 0; k < 10; k += 2) findings.add_point(x + (points[k] * stride), y + (points[k + 1] * stride));
    }
  }
}

const bool defined = define_decoder({
    .name = "yunet",
    .wants =
        "cls_S and obj_S (1xNx1), bbox_S (1xNx4) and kps_S (1xNx10) for the N cells of each stride S of 8, 16 and 32",
    .iou = 0.5,
    .choose = choose,
    .decode = decode,
});

}
}
