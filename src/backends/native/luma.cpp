#include "backends/native/luma.hpp"

#include <algorithm>
#include <vector>

namespace skerry {
namespace {

/// The pixels that are read along one axis, `taps` for each cell, and which cells lie in the picture.
struct Axis {
  Axis(float from, float to, int cells, int taps, int length) : first(cells) {
    const float cell = (to - from) / static_cast<float>(cells);
    const float step = cell / static_cast<float>(taps);
    const auto end = static_cast<float>(length);
    pixels.resize(static_cast<std::size_t>(cells) * taps);
    for (int tap = 0; tap < cells * taps; ++tap)
      pixels[tap] = static_cast<int>(std::clamp(from + ((static_cast<float>(tap) + 0.5F) * step), 0.0F, end - 1));
    for (int index = 0; index < cells; ++index) {
      const float centre = from + ((static_cast<float>(index) + 0.5F) * cell);
      if (centre < 0 || centre > end) continue;
      first = std::min(first, index);
      last = index;
    }
  }

  std::vector<int> pixels;
  int first;
  int last = -1;
};

}

void sample_luma(const Image& picture, const Box& area, Size grid, int taps, std::span<std::int16_t> cells) {
  Axis columns(area.x1, area.x2, grid.width, taps, picture.width());
  const Axis rows(area.y1, area.y2, grid.height, taps, picture.height());
  const int channels = picture.format().planar() ? 1 : picture.format().channels;
  for (int& pixel : columns.pixels) pixel *= channels;
  const bool colour = channels > 2;

  std::ranges::fill(cells, outside_picture);
  std::vector<int> sums(columns.pixels.size());
  const float scale = 1.0F / static_cast<float>(taps * taps * (colour ? 4 : 1));
  for (int y = rows.first; y <= rows.last; ++y) {
    std::ranges::fill(sums, 0);
    for (int tap = 0; tap < taps; ++tap) {
      const std::uint8_t* row = picture.row(rows.pixels[(y * taps) + tap]);
      for (std::size_t index = 0; index < sums.size(); ++index) {
        const std::uint8_t* pixel = row + columns.pixels[index];
        sums[index] += colour ? pixel[0] + (2 * pixel[1]) + pixel[2] : pixel[0];
      }
    }
    for (int x = columns.first; x <= columns.last; ++x) {
      int sum = 0;
      for (int tap = 0; tap < taps; ++tap) sum += sums[(x * taps) + tap];
      cells[(y * grid.width) + x] = static_cast<std::int16_t>(static_cast<float>(sum) * scale);
    }
  }
}

}
