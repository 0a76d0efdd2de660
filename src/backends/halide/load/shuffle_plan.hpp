// Tables with which a kernel takes, for each output column, a few columns of a source row (its taps), as a resize or a
// flip does.
//
// Loading those one by one is slow, but a shuffle instruction arranges any bytes of one register. So the host cuts the
// row into pieces whose bytes lie within one register's width of the source. To shrink gray pixels by 2.5, with two
// taps:
//
//   the result's bytes come from   0 1 3 4 5 6 8 9 10 11 13 14 15 | 16 18 19 20 21 ...
//   the first piece                loads 16 bytes at 0, shuffles them by 0 1 3 4 ..., and stores 16 bytes at 0
//   the second                     loads 16 bytes at 16, shuffles them by 0 2 3 4 5 ..., and stores 16 bytes at 13
//
// Two taps of an element lie side by side, so that one piece serves both. A further two follow in a plane of their own.

#pragma once

#include <span>

#include "backends/halide/load/tables.hpp"

namespace skerry::halide {

/// The source column of each output column, in a row for each tap.
inline constexpr TableId<int> tap_columns_table{16};

/// The same as a plan for registers of `width` bytes: a row for each piece, with its offsets into the source, the
/// result and the patterns.
struct ShuffleTables {
  int width;
  TableId<int> pieces;
  TableId<std::uint8_t> patterns;
};
inline constexpr ShuffleTables narrow_shuffles{16, {17}, {18}};
inline constexpr ShuffleTables word_shuffles{32, {29}, {30}};
inline constexpr ShuffleTables wide_shuffles{64, {19}, {20}};

constexpr int taps_in_plane(int taps) { return taps > 1 ? 2 : 1; }

/// The elements that a plane has room for, if a row has this many.
template <class Number>
Number plane_pitch(const Number& elements) {
  return (elements + max_lanes - 1) / max_lanes * max_lanes;
}

/// Makes those of these tables that the kernel asks for. `column` is of an output column and a tap.
void add_tap_columns(NodeCall& call, int taps, const std::function<int(int x, int tap)>& column);

}  // namespace skerry::halide
