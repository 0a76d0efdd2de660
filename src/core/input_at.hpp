#pragma once

#include "skerry/backend.hpp"

namespace skerry {

/// A kernel's input at an optional port. It is empty if the step has none there, as if it was skipped.
inline Data input_at(const Operation& operation, const Call& call, std::string_view port) {
  const std::optional<std::size_t> index = operation.find(port);
  return index ? call.inputs[*index] : Data();
}

}
