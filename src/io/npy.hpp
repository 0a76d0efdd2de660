#pragma once

#include <span>
#include <string>

#include "skerry/tensor.hpp"

namespace skerry::io {

struct NpyLayout {
  Type type;
  /// Where the elements start.
  std::int64_t offset = 0;
  bool big_endian = false;
  bool column_major = false;
};

/// What a NumPy file's header says, however many elements follow.
NpyLayout read_npy_layout(const std::string& path);

/// Bytes of HxW are a gray picture, and of HxWx3 a BGR one.
bool is_picture_array(DType dtype, const Shape& shape);

/// Reads a NumPy file into a packed tensor. Its errors leave it to the caller to name the file.
Tensor read_npy(const std::string& path);

/// What goes before the elements. Its length is the same for every shape, so it can be written again in place.
std::string npy_header(DType dtype, std::span<const std::int64_t> shape);

}
