#include "backends/native/prototype_mask.hpp"

#include "core/masks.hpp"

namespace skerry {

void add_prototype_mask(Region& region, Size frame, const Tensor& prototypes, std::span<const float> weights,
                        const Transform& view) {
  const auto height = static_cast<int>(prototypes.shape()[1]);
  const auto width = static_cast<int>(prototypes.shape()[2]);
  const Transform to_cells = Transform{{1.0 * width, 0, 0, 0, 1.0 * height, 0, 0, 0, 1}} * view.inverse();

  // Only the cells under the region, and their neighbours, are summed.
  const Box under = Region{.map = to_cells * region.map}.box();
  const int left = PixelSpan::at(under.x1 - 1, width - 1);
  const int top = PixelSpan::at(under.y1 - 1, height - 1);
  const int columns = std::max(1, PixelSpan::at(under.x2 + 1, width) - left);
  const int rows = std::max(1, PixelSpan::at(under.y2 + 1, height) - top);
  // A spare column and row, which get a weight of 0, save the last cells a special case.
  const std::ptrdiff_t stride = columns + 1;
  std::vector<float> sums(stride * (rows + 1));
  const float* plane = prototypes.values<float>().data() + (std::ptrdiff_t{top} * width) + left;
  for (const float weight : weights) {
    for (std::ptrdiff_t y = 0; y < rows; ++y)
      for (int x = 0; x < columns; ++x) sums[(y * stride) + x] += weight * plane[(y * width) + x];
    plane += std::ptrdiff_t{width} * height;
  }

  const Transform to_sums = Transform{{1, 0, -left - 0.5, 0, 1, -top - 0.5, 0, 0, 1}} * to_cells;
  paint_mask(region, frame, [&](Point place) {
    const Point exact = mapped(to_sums, place.x, place.y);
    // In this order a NaN becomes 0.
    const float x = std::min(std::max(0.0F, exact.x), static_cast<float>(columns - 1));
    const float y = std::min(std::max(0.0F, exact.y), static_cast<float>(rows - 1));
    const auto column = static_cast<int>(x);
    const auto row = static_cast<int>(y);
    const auto across = [&](const float* cell) { return cell[0] + ((x - column) * (cell[1] - cell[0])); };
    const float* cell = &sums[(row * stride) + column];
    const float upper = across(cell);
    return upper + ((y - row) * (across(cell + stride) - upper)) > 0;
  });
}

}
