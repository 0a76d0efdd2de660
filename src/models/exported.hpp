#pragma once

#include <map>
#include <string>

#include "models/files.hpp"

namespace skerry {

/// Whether the model begins as what `export_model` writes.
bool is_exported(const ModelFiles& files);

struct ExportedModel {
  ModelSource source;
  std::map<std::string, std::string> metadata;
};

/// Checks and unpacks an exported model, and fills in the options that it records and the user left out.
ExportedModel unpack_exported(const ModelFiles& files, ModelOptions& options);

}  // namespace skerry
