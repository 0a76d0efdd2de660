// Looks up a model's inputs, outputs and labels.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "skerry/model.hpp"

namespace skerry {

/// The index of the input or output of this name or alias. Throws a `UsageError` with a suggestion if there is none.
std::size_t input_index(const ModelData& model, std::string_view name);
std::size_t output_index(const ModelData& model, std::string_view name);

/// "a, b and c".
std::string names_of(const std::vector<ModelPort>& ports);

/// The parameters of `to_tensor` that the model's options give for one input.
Params image_options(const ModelData& model, std::size_t input);

/// Empty if the model has no label for this class.
std::string label_of(const ModelData& model, int class_id);

}
