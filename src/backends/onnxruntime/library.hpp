// Loads libonnxruntime on first use, and converts its errors.

#pragma once

#include <onnxruntime_cxx_api.h>

#include <string>
#include <string_view>

#include "core/fail.hpp"

namespace skerry::onnxruntime {

/// Loads the library the first time. Nothing else of ONNX Runtime may be used before this.
Ort::Env& environment();

/// What one of ONNX Runtime's messages says of the cause, on one line, without the places in its source code.
std::string cause_in(std::string message);

/// Calls into ONNX Runtime, and turns its exceptions into Skerry's.
template <class Action>
auto guarded(Action&& action) {
  try {
    return action();
  } catch (const Ort::Exception& error) {
    throw Error(cause_in(error.what()));
  }
}

}  // namespace skerry::onnxruntime
