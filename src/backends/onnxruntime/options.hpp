#pragma once

#include <onnxruntime_cxx_api.h>

#include "skerry/model.hpp"

namespace skerry::onnxruntime {

/// Checks and applies `device` and `config`. Unless they say otherwise, the session has `threads` threads of its own,
/// which sleep when idle. With none, all its work is done by its callers.
Ort::SessionOptions session_options(const ModelOptions& options, int threads);

/// The short name of the provider that `device` asks for, as in "cuda".
std::string provider_of(const ModelOptions& options);
/// The card of the providers for CUDA and TensorRT, or else the processor.
MemorySpace input_space_of(const ModelOptions& options);
/// The same options without the device and its own, for a session that only reads the model.
ModelOptions on_cpu(ModelOptions options);

}  // namespace skerry::onnxruntime
