#include "backends/native/luma.hpp"

#include <algorithm>
#include <array>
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

template <int Taps, bool Colour>
void sample(const Image& picture, const Axis& columns, const Axis& rows, int width, std::int16_t* cells) {
  for (int y = rows.first; y <= rows.last; ++y) {
    std::array<const std::uint8_t*, Taps> lines{};
    for (int tap = 0; tap < Taps; ++tap) lines[tap] = picture.row(rows.pixels[(y * Taps) + tap]);
    for (int x = columns.first; x <= columns.last; ++x) {
      unsigned sum = 0;
#pragma GCC unroll 9
      for (int tap = 0; tap < Taps * Taps; ++tap) {
        const std::uint8_t* pixel = lines[tap % Taps] + columns.pixels[(x * Taps) + (tap / Taps)];
        sum += Colour ? pixel[0] + (2 * pixel[1]) + pixel[2] : pixel[0];
      }
      cells[(y * width) + x] = static_cast<std::int16_t>(sum / (Taps * Taps * (Colour ? 4 : 1)));
    }
  }
}

}

template <int Taps>
void sample_luma(const Image& picture, const Box& area, Size grid, std::span<std::int16_t> cells) {
  Axis columns(area.x1, area.x2, grid.width, Taps, picture.width());
  const Axis rows(area.y1, area.y2, grid.height, Taps, picture.height());
  const int channels = picture.format().planar() ? 1 : picture.format().channels;
  for (int& pixel : columns.pixels) pixel *= channels;
  std::ranges::fill(cells, outside_picture);
  if (channels > 2)
    sample<Taps, true>(picture, columns, rows, grid.width, cells.data());
  else
    sample<Taps, false>(picture, columns, rows, grid.width, cells.data());
}

template void sample_luma<1>(const Image&, const Box&, Size, std::span<std::int16_t>);
template void sample_luma<2>(const Image&, const Box&, Size, std::span<std::int16_t>);
template void sample_luma<3>(const Image&, const Box&, Size, std::span<std::int16_t>);

}
