// Skerry's `Request` on an ONNX Runtime session.

#pragma once

#include <onnxruntime_cxx_api.h>

#include <memory>

#include "core/engine.hpp"

namespace skerry::onnxruntime {

/// Unknown if the rank is.
Type type_of(const Ort::TypeInfo& port);

/// All requests share the session, which runs any number at once. Only one with threads of its own `can_start`.
std::unique_ptr<CompiledNetwork> requests_for(std::shared_ptr<Ort::Session> session, ModelInfo info, bool can_start);

}  // namespace skerry::onnxruntime
