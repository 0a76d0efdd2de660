// Finds the metadata that an engine does not pass on.

#pragma once

#include "models/files.hpp"

namespace skerry {

/// Adds what lies in the archive at a TFLite file's end or in the metadata.yaml beside OpenVINO IR, in the form that
/// ONNX's metadata has, and the scales of a TFLite model's inputs and outputs.
void add_metadata(const ModelFiles& files, ModelInfo& info);

}  // namespace skerry
