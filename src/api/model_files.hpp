#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/engines.hpp"
#include "store/blob.hpp"

namespace skerry {

/// All that a model is read from.
struct ModelFiles {
  /// Finds the files that belong to the model, beside it.
  static ModelFiles open(const std::string& file);
  static ModelFiles of(const ModelBytes& bytes);

  /// Enough to tell a format by.
  std::string head() const { return model.head(4096); }
  std::uint64_t size() const;
  std::string digest() const;
  /// The model in memory. Its format is not yet set.
  ModelSource read() const;

  store::Blob model;
  /// OpenVINO IR's `.bin`.
  store::Blob weights;
  /// The files that an ONNX model names for its weights.
  std::map<std::string, store::Blob> external;
  /// One of those that was not found, in which case these are not the whole model.
  std::string missing;
  /// Where they lie, if they were opened from there.
  std::vector<std::string> paths;
};

}  // namespace skerry
