#pragma once

#include <span>
#include <string>

#include "skerry/tensor.hpp"

namespace skerry::io {

/// Reads a NumPy file into a packed tensor. Its errors leave it to the caller to name the file.
Tensor read_npy(const std::string& path);

/// What goes before the elements. Its length is the same for every shape, so it can be written again in place.
std::string npy_header(DType dtype, std::span<const std::int64_t> shape);

}
