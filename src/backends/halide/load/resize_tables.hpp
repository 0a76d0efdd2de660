// The tables with which `resize` mixes one, two or four neighbours along each axis, horizontally first. Its columns
// come from `add_tap_columns`, and its area and antialiased modes use the wide filter's tables.

#pragma once

#include <cstdint>

#include "backends/halide/load/table_id.hpp"

namespace skerry::halide {

/// The source rows that it needs, in order, and the line that they lie near. Only these are resized horizontally.
inline constexpr TableId<int> used_rows_table{9};
inline constexpr TableId<double> used_rows_line_table{21};

/// For each output row, in a row for each tap: an index into those, and its weight. The line is that of the indices.
inline constexpr TableId<int> resize_row_table{22};
inline constexpr TableId<float> resize_row_weight_table{23};
inline constexpr TableId<double> resize_row_line_table{24};

/// For each element of an output row, in a row for each tap: its weight. With two taps, only the second has one.
inline constexpr TableId<float> element_weight_table{25};
/// The same for 8-bit pixels. Of two taps, it is 32 * (w - 1024) for OpenCV's weight w in 2048ths. Of four, it has
/// `cubic_weight_bits` binary places.
inline constexpr TableId<std::int16_t> fixed_element_weight_table{26};
inline constexpr int cubic_weight_bits = 14;

/// These are empty unless they hold. OpenCV takes `area` as a mix of two neighbours where it enlarges, and `linear` as
/// a mean of four pixels where it halves.
inline constexpr TableId<int> mixes_two_table{27};
inline constexpr TableId<int> halves_table{28};

}  // namespace skerry::halide
