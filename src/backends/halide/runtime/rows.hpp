// How the routines in this folder see the buffers that a kernel hands them.

#pragma once

#include <HalideRuntime.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace skerry {

inline int end_of(const halide_dimension_t& axis) { return axis.min + axis.extent; }
inline std::ptrdiff_t stride_of(const halide_buffer_t& buffer) {
  return std::ptrdiff_t{buffer.dim[1].stride} * buffer.type.bytes();
}

/// Where element 0 of row `y` lies, or would lie.
inline std::uint8_t* row_of(const halide_buffer_t& buffer, int y) {
  return buffer.host + ((y - buffer.dim[1].min) * stride_of(buffer)) -
         (std::ptrdiff_t{buffer.dim[0].min} * buffer.type.bytes());
}

/// One shuffle instruction. All three are offsets in bytes: into the source row, the result, and the patterns.
struct ShufflePiece {
  std::int32_t from;
  std::int32_t to;
  std::int32_t pattern;
};

inline std::span<const ShufflePiece> pieces_of(const halide_buffer_t& table) {
  return {reinterpret_cast<const ShufflePiece*>(table.host), static_cast<std::size_t>(table.dim[1].extent)};
}

}  // namespace skerry
