// The options that ONNX Runtime's manual advises for TensorRT, which builds an engine for each model.
#pragma once

#include "core/engines.hpp"

namespace skerry::onnxruntime {

/// Adds a cache for the built engine, and the range of batches that it is to serve. The user's own `config` wins.
ModelOptions for_tensorrt(ModelOptions options, const ModelSource& source, const ModelInfo& info,
                          const NetworkUse& use);

}  // namespace skerry::onnxruntime
