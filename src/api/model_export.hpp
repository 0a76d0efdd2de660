#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/engines.hpp"

namespace skerry {

/// Whether these are the first bytes of what `export_model` wrote.
bool is_exported(std::string_view head);

struct ExportedModel {
  ModelSource source;
  std::map<std::string, std::string> metadata;
};

/// Checks and unpacks an exported model, and fills in the options that it records and the user left out.
ExportedModel unpack_exported(std::string bytes, ModelOptions& options);

}  // namespace skerry
