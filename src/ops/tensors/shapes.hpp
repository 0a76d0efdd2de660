#pragma once

#include "skerry/op.hpp"

namespace skerry::tensors {

/// A tensor's shape, or the one that `to_array` gives an image.
Shape array_shape(const Type& type);

/// The axes of `permute`, checked and counted from 0.
Shape permutation(const Params& params, std::size_t rank);

}
