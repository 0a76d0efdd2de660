// Ops that work along one axis of a tensor.
#pragma once

#include <span>
#include <string>

#include "skerry/graph.hpp"

namespace skerry::tensors {

/// NumPy's reduction over these axes, which it drops. `kind` is "sum", "mean", "min" or "max", or one of the norms
/// "l1", "l2" and "inf".
Value reduce_along(const Value& value, const std::string& kind, std::span<const double> axes);

}
