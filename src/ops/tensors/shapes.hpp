#pragma once

#include "skerry/op.hpp"

namespace skerry::tensors {

/// The axes of `permute`, checked and counted from 0.
Shape permutation(const Params& params, std::size_t rank);

}
