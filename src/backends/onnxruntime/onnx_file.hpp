#pragma once

#include <map>
#include <set>
#include <string>

#include "skerry/type.hpp"

namespace skerry::onnxruntime {

// ONNX Runtime cannot reshape a model, so the declarations in the file are rewritten.

/// The model with these shapes for its inputs. Its other tensors keep their ranks at most, for the engine to work out.
std::string with_input_shapes(const std::string& model, const std::map<std::string, Shape>& inputs);

/// The other files that hold some of the model's weights, as it names them. None for bytes that are no model.
std::set<std::string> weight_files(const std::string& model);
/// The same model as one file, given the contents of those.
std::string with_weights_inside(const std::string& model, const std::map<std::string, std::string>& files);

}  // namespace skerry::onnxruntime
