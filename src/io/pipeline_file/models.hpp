// The `models` of a pipeline file, read and written.
#pragma once

#include "io/pipeline_file/library.hpp"
#include "skerry/model.hpp"

namespace skerry::pipeline_file {

/// One entry under `models`, with its paths resolved.
struct ModelEntry {
  const Item* item = nullptr;
  /// Empty if it has none.
  std::string path;
  /// Empty unless `labels` names a file.
  std::string labels_path;
  ModelOptions options;
};

ModelEntry read_model(const Document& document, const Item& item);
/// `origin` is the file that the model was imported from, if any.
[[noreturn]] void refuse_missing_path(const ModelEntry& model, const Module* origin);
/// The keys that differ from their defaults, for a file that calls the model `name` and finds it at `path`.
Item write_model(const ModelOptions& options, const std::string& name, const std::string& path);

}
