// Moves a `permute` behind the ops that pick from its result or reduce it, so that less is transposed, or nothing:
//
//   reduce_max(permute(raw, [1, 0])[:, 4:], axis=1)   becomes   reduce_max(raw[4:], axis=0)
//
// Each function gives nothing where it does not apply.
#pragma once

#include "ops/tensors/indexing.hpp"

namespace skerry::tensors {

/// `inputs` are the tensor and its index tensors, which the subscripts are known to fit.
std::optional<Value> index_before_permute(std::span<const Subscript> subscripts, std::span<const Value> inputs);
/// For an op that drops its `axis`.
std::optional<Value> reduce_before_permute(const Operation& operation, const Value& input);

}
