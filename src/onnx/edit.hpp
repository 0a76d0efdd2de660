// Reads and rewrites ONNX files field by field, without an engine or ONNX's own library.

#pragma once

#include <map>
#include <set>
#include <string>

#include "skerry/type.hpp"

namespace skerry::onnx {

/// The model with these shapes for its inputs. Its other tensors keep their ranks at most, for the engine to work out.
std::string with_input_shapes(const std::string& model, const std::map<std::string, Shape>& inputs);

/// The other files that hold some of the model's weights, as it names them. None for bytes that are no model.
std::set<std::string> weight_files(const std::string& model);
/// The same model as one file, given the contents of those.
std::string with_weights_inside(const std::string& model, const std::map<std::string, std::string>& files);

}  // namespace skerry::onnx
