// YuNet, from libfacedetection: one face and five points for each cell of three feature maps.
#include <cmath>

#include "backends/native/decoder.hpp"

namespace skerry {
namespace {

void decode(std::span<const Matrix> chosen, CandidateList& found) {
  for (std::size_t level = 0; level < yunet_strides.size(); ++level) {
    const std::span<const Matrix> own = chosen.subspan(level * yunet_heads.size(), yunet_heads.size());
    const Grid grid(found.input(), yunet_strides[level]);
    const auto stride = static_cast<float>(grid.stride);
    for (std::int64_t i = 0; i < grid.cells(); ++i) {
      const float score = own[0].numbers[i] * own[1].numbers[i];
      if (!found.wants(score)) continue;
      const auto [x, y] = grid.corner(i);
      const float* box = own[2][i];
      const float* points = own[3][i];
      found.add(
          centred(x + (box[0] * stride), y + (box[1] * stride), std::exp(box[2]) * stride, std::exp(box[3]) * stride),
          score);
      for (int k = 0; k < 10; k += 2) found.add_point(x + (points[k] * stride), y + (points[k + 1] * stride));
    }
  }
}

const bool added = add_decoder_kernel("yunet", decode);

}
}
