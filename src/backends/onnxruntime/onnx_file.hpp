#pragma once

#include <map>
#include <string>

#include "skerry/type.hpp"

namespace skerry::onnxruntime {

// ONNX Runtime cannot reshape a model, so the declarations in the file are rewritten.

/// The model with these shapes for its inputs. Its other tensors keep their ranks at most, for the engine to work out.
std::string with_input_shapes(const std::string& model, const std::map<std::string, Shape>& inputs);

/// Whether some of the model's weights are in other files.
bool has_external_weights(const std::string& model);

}  // namespace skerry::onnxruntime
