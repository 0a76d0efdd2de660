#pragma once

#include <openvino/runtime/core.hpp>

#include "core/engines.hpp"

namespace skerry::openvino {

/// Parses IR, ONNX or TFLite.
std::shared_ptr<const ov::Model> read_model(const ov::Core& core, const ModelSource& source);

}  // namespace skerry::openvino
