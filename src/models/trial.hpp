// Finds out what a model does not declare, by running it on noise.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/engines.hpp"

namespace skerry {

/// Gives each output of unknown rank the rank that it has in a run, with every axis open.
void find_output_ranks(const EngineModel& model, ModelInfo& info);

/// Why a model whose first axes are free does not treat the items of a batch as it treats them alone, if it does not.
/// Shapes cannot show this: a model may well take a mean over its batch. `inputs` are one item's.
std::string obstacle_in_trial(const EngineModel& model, const ModelInfo& info, std::span<const Shape> inputs);
/// The same for the items in a model's fixed batch, whose `outputs` must not depend on their places at all: nobody has
/// asked for these batches.
std::string obstacle_in_fixed_batch(const EngineModel& model, const ModelInfo& info, std::span<const Shape> inputs,
                                    std::span<const Type> outputs);

}  // namespace skerry
