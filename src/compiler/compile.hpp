#pragma once

#include <span>

#include "core/plan.hpp"
#include "skerry/pipeline.hpp"

namespace skerry {

/// Everything but machine code. `options.threads` must be settled.
Plan make_plan(const Graph& graph, std::span<const Type> inputs, const CompileOptions& options);

/// The two halves of that. A bundle stores the first, and the machine that runs it adds the second.
Plan lay_out(const Graph& graph, std::span<const Type> inputs, const CompileOptions& options);
void fit_to_threads(Plan& plan, int threads);

/// Slots are shown with the sizes that follow from those of `inputs`.
std::string explain(const Plan& plan, std::span<const Type> inputs, ExplainFormat format);

}
