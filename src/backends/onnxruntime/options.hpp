#pragma once

#include <onnxruntime_cxx_api.h>

#include "skerry/model.hpp"

namespace skerry::onnxruntime {

/// Checks and applies `device` and `config`. Unless they say otherwise, the session has `threads` threads of its own,
/// which sleep when idle. With none, all its work is done by its callers.
Ort::SessionOptions session_options(const ModelOptions& options, int threads);

}  // namespace skerry::onnxruntime
