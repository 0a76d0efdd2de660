#include <algorithm>
#include <cmath>

#include "backends/native/boxes.hpp"
#include "backends/native/luma.hpp"
#include "backends/native/state.hpp"
#include "core/kernel_table.hpp"
#include "ops/zones.hpp"

namespace skerry {
namespace {

constexpr Size grid{160, 120};
constexpr std::size_t cell_count = std::size_t{grid.width} * grid.height;

template <int Taps>
std::vector<std::int16_t> cells_of(const Image& picture) {
  std::vector<std::int16_t> cells(cell_count);
  sample_luma<Taps>(picture, box_of(picture), grid, cells);
  return cells;
}

/// Sets the cells that an area covers to `value`.
void paint(std::vector<bool>& cells, const Data& area, Size frame, bool value) {
  if (area.kind() == Kind::image) {
    // A mask may be of 0 and 1, or have a JPEG's noise round its 0.
    const std::vector<std::int16_t> levels = cells_of<1>(area.image());
    const int half = std::ranges::max(levels) > 1 ? 127 : 0;
    for (std::size_t cell = 0; cell < cell_count; ++cell)
      if (levels[cell] > half) cells[cell] = value;
    return;
  }
  const Tensor& numbers = area.tensor();
  if (numbers.shape().size() == 2 && numbers.shape()[1] == 4) {
    for (std::int64_t row = 0; row < numbers.shape()[0]; ++row)
      paint(cells, numbers.slice(row, 1).reshaped({4}), frame, value);
    return;
  }
  const Zone zone(numbers);
  const auto centre = [](int index, int length, int count) {
    return (static_cast<float>(index) + 0.5F) * static_cast<float>(length) / static_cast<float>(count);
  };
  for (int y = 0; y < grid.height; ++y)
    for (int x = 0; x < grid.width; ++x)
      if (zone.contains({centre(x, frame.width, grid.width), centre(y, frame.height, grid.height)}))
        cells[(y * grid.width) + x] = value;
}

std::vector<bool> watched_cells(const Operation& operation, std::span<const Data> inputs) {
  std::vector<bool> cells(cell_count, !operation.find("mask"));
  // The ports are in their order, so `ignore` wins.
  for (std::size_t index = 1; index < inputs.size(); ++index)
    paint(cells, inputs[index], inputs[0].image().size(), operation.ports[index] == "mask");
  return cells;
}

struct Background {
  Size size;
  std::vector<float> levels;
  double clock = 0;
  /// What `watched` was worked out from.
  std::vector<Data> areas;
  std::vector<bool> watched;
};

void run_motion(const Operation& operation, Call& call) {
  auto& background = state_of<Background>(call);
  const Image& frame = call.inputs[0].image();
  const std::vector<std::int16_t> levels = cells_of<2>(frame);
  if (frame.size() != background.size) background = {frame.size(), {levels.begin(), levels.end()}};
  const std::span<const Data> areas = call.inputs.subspan(1);
  const auto same_zone = [](const Data& a, const Data& b) { return a.kind() == Kind::tensor && a == b; };
  if (background.watched.empty() || !std::ranges::equal(areas, background.areas, same_zone)) {
    background.watched = watched_cells(operation, call.inputs);
    background.areas.assign(areas.begin(), areas.end());
  }

  const auto threshold = static_cast<float>(operation.params.number("threshold"));
  const double memory = operation.params.number("memory");
  const auto kept = static_cast<float>(memory > 0 ? std::exp((background.clock - call.clock) / memory) : 0);
  background.clock = call.clock;
  int watched = 0;
  int changed = 0;
  for (std::size_t cell = 0; cell < cell_count; ++cell) {
    const float difference = background.levels[cell] - static_cast<float>(levels[cell]);
    background.levels[cell] = static_cast<float>(levels[cell]) + (kept * difference);
    if (!background.watched[cell]) continue;
    ++watched;
    changed += std::abs(difference) > threshold ? 1 : 0;
  }
  if (watched == 0) call.note = "`mask` and `ignore` leave nothing to watch, so it gives 0; they are in pixels";
  call.outputs[0].tensor().values<float>()[0] = static_cast<float>(changed) / static_cast<float>(std::max(watched, 1));
}

[[maybe_unused]] const bool added = add_kernel("native", {"motion", run_motion});

}
}
