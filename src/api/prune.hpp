// Dead code elimination on a stored plan, for a caller who wants only some of a bundle's outputs.
#pragma once

#include <span>

#include "core/plan.hpp"

namespace skerry {

/// The plan without the islands and inputs that these slots do not need, and with them as its outputs, unnamed.
Plan pruned(Plan plan, std::span<const int> outputs);

std::size_t count_ops(const Plan& plan);

}  // namespace skerry
