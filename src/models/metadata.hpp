// Finds the metadata that an engine does not pass on.

#pragma once

#include "models/files.hpp"

namespace skerry {

/// Adds what lies in the archive at a TFLite file's end or in the YAML file beside a model, in the form that ONNX's
/// metadata has, and the scales of a TFLite model's inputs and outputs. A YAML file that is not the model's is dropped
/// from `files`, so that no bundle gets it.
void add_metadata(ModelFiles& files, ModelInfo& info);

}  // namespace skerry
