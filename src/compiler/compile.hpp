#pragma once

#include <span>

#include "core/plan.hpp"
#include "skerry/pipeline.hpp"

namespace skerry {

/// Everything but machine code. `options.threads` must be settled.
Plan make_plan(const Graph& graph, std::span<const Type> inputs, const CompileOptions& options);

/// Has each step's backend compile its island.
void generate_code(Plan& plan);

/// Slots are shown with the sizes that follow from those of `inputs`.
std::string explain(const Plan& plan, std::span<const Type> inputs, ExplainFormat format);

}
