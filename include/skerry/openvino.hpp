#pragma once

// Optional: this header needs OpenVINO's, and skerry.hpp does not include it.

#include <memory>
#include <openvino/runtime/core.hpp>

#include "skerry/model.hpp"

namespace SKERRY_API skerry {

/// For `ModelOptions::context`: the model is read and compiled by the user's core, with its extensions and properties.
std::shared_ptr<const EngineContext> openvino_context(const ov::Core& core);
/// The same on a remote context, whose device stands in for `ModelOptions::device`.
std::shared_ptr<const EngineContext> openvino_context(const ov::Core& core, const ov::RemoteContext& remote);

}  // namespace skerry
