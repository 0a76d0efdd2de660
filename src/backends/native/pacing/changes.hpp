// Where a picture has changed, on a coarse grid.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>

#include "skerry/region.hpp"

namespace skerry::pacing {

inline constexpr Size grid{64, 48};
inline constexpr std::size_t cell_count = std::size_t{grid.width} * grid.height;

using Thumbnail = std::array<std::int16_t, cell_count>;
using Cells = std::bitset<cell_count>;

Thumbnail thumbnail_of(const Image& frame);
/// The cells that differ, beyond what a change of exposure explains.
Cells changed_cells(const Thumbnail& before, const Thumbnail& now);
/// The cells under a box and a margin round it.
Cells cells_round(const Box& box, Size frame);

}
