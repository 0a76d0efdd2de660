#pragma once

#include <string_view>

#include "core/engines.hpp"

namespace skerry {

/// Tells a model's format by its first bytes, and by its file's name where they do not show it.
/// Throws an `Error` that says what else they are.
ModelFormat format_of(std::string_view head, std::string_view name);
std::string_view to_string(ModelFormat format);

}  // namespace skerry
