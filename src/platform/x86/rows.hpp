// The routines in this folder are for fused kernels, and go into libskerry_halide_runtime.so. This is how they see the
// buffers that a kernel hands them.

#pragma once

#include <HalideRuntime.h>

#include <cstddef>
#include <cstdint>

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

}  // namespace skerry
