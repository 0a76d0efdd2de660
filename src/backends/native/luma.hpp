// A few thousand samples of a frame's brightness, read in place, so that their cost does not grow with the frame.
#pragma once

#include <cstdint>
#include <span>

#include "skerry/region.hpp"

namespace skerry {

/// Lays a grid over `area`, and writes each cell's brightness into `cells`, row by row: the mean of `Taps` x `Taps`
/// pixels. Cells whose centre is outside the picture get `outside_picture`. The picture is 8-bit; of packed colour,
/// (B + 2G + R) / 4 serves.
template <int Taps>
void sample_luma(const Image& picture, const Box& area, Size grid, std::span<std::int16_t> cells);

inline constexpr std::int16_t outside_picture = -1;

}
