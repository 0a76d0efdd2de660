// Ops that work along one axis of a tensor.
#pragma once

#include <span>
#include <string>

#include "skerry/graph.hpp"

namespace skerry::tensors {

/// A reduction would leave each of them as it is, and whoever asks for one means the list.
void refuse_list_of_numbers(const Type& type);

/// NumPy's reduction over these axes, which it drops. `kind` is "sum", "mean", "min" or "max", or one of the norms
/// "l1", "l2" and "inf".
Value reduce_along(const Value& value, const std::string& kind, std::span<const double> axes);

}
