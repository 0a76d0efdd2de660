#include "backends/native/pacing/changes.hpp"

#include <algorithm>
#include <cmath>

#include "backends/native/boxes.hpp"
#include "backends/native/luma.hpp"

namespace skerry::pacing {
namespace {

/// Keeps the ratios of dark cells steady.
float lifted(std::int16_t level) { return static_cast<float>(level + 8); }

/// The median ratio of a sample of the cells, as far as a camera's exposure could have caused it.
float gain_between(const Thumbnail& before, const Thumbnail& now) {
  constexpr std::size_t step = 13;
  constexpr float most = 1.4F;
  std::array<float, cell_count / step> ratios{};
  for (std::size_t index = 0; index < ratios.size(); ++index)
    ratios[index] = lifted(now[index * step]) / lifted(before[index * step]);
  auto* const median = &ratios[ratios.size() / 2];
  std::ranges::nth_element(ratios, median);
  return std::clamp(*median, 1 / most, most);
}

}

Thumbnail thumbnail_of(const Image& frame) {
  constexpr int taps = 3;
  Thumbnail thumbnail;
  sample_luma<taps>(frame, box_of(frame), grid, thumbnail);
  return thumbnail;
}

Cells changed_cells(const Thumbnail& before, const Thumbnail& now) {
  constexpr float least_change = 14;
  const float gain = gain_between(before, now);
  Cells changed;
  for (std::size_t cell = 0; cell < cell_count; ++cell)
    if (std::abs((lifted(before[cell]) * gain) - lifted(now[cell])) > least_change) changed.set(cell);
  return changed;
}

Cells cells_round(const Box& box, Size frame) {
  constexpr float margin = 0.15F;
  const auto span = [&](float from, float to, int length, int cells) {
    const auto cell_at = [&](float place) {
      const auto count = static_cast<float>(cells);
      return static_cast<int>(std::clamp(place / static_cast<float>(length) * count, 0.0F, count - 1));
    };
    return std::pair(cell_at(from - ((to - from) * margin)), cell_at(to + ((to - from) * margin)));
  };
  const auto [left, right] = span(box.x1, box.x2, frame.width, grid.width);
  const auto [top, bottom] = span(box.y1, box.y2, frame.height, grid.height);
  Cells cells;
  for (int y = top; y <= bottom; ++y)
    for (int x = left; x <= right; ++x) cells.set((y * grid.width) + x);
  return cells;
}

}
