#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/engines.hpp"
#include "store/blob.hpp"

namespace skerry {

/// All that a model is read from.
struct ModelFiles {
  /// The path itself or, for a folder, the one OpenVINO IR model in it.
  static std::string main_file(const std::string& path);
  /// Finds the files that belong to the model, beside it. They stay open, and so outlive their names.
  /// `onnx_weights` saves a reading of the model, for a caller who knows which files it names.
  static ModelFiles open(const std::string& file, const std::optional<std::set<std::string>>& onnx_weights = {});
  static ModelFiles of(const ModelBytes& bytes);

  /// Enough to tell a format by.
  std::string head() const { return model.head(4096); }
  std::uint64_t size() const;
  std::string digest() const;
  /// Engines get a model in memory: they would map a file, and so crash when it is overwritten, or open it again later
  /// and find another. But an ONNX model with very large weights in other files cannot be made one, and loads by its
  /// path.
  bool loads_by_path() const;
  ModelSource source(ModelFormat format) const;

  store::Blob model;
  /// OpenVINO IR's `.bin`.
  store::Blob weights;
  /// The files that an ONNX model names for its weights.
  std::map<std::string, store::Blob> external;
  /// Ultralytics' YAML file beside the model, or what `describe_transformers_model` gives. The engine never sees it, so
  /// it is no part of `size` and `digest`.
  store::Blob metadata = store::Blob();
  /// Whether the folder has other models, one of which may have written `metadata`.
  bool shares_metadata = false;
  /// Where they lie, if they were opened from there.
  std::vector<std::string> paths;
};

}  // namespace skerry
