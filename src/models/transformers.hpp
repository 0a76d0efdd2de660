// A model from the `transformers` package is described by two files beside it: config.json and
// preprocessor_config.json.

#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "skerry/model.hpp"

namespace skerry {

struct TransformersFiles {
  std::filesystem::path config;
  std::filesystem::path processor;
};
/// Where they would lie for a model in this folder.
TransformersFiles transformers_files(const std::filesystem::path& folder);

/// What those files say of a DETR that scores by a sigmoid, as JSON. Empty for any other model, and where they ask for
/// preprocessing that Skerry does not know. It holds nothing else of them, since it goes into bundles.
std::string describe_transformers_model(const TransformersFiles& files);

/// Such a description as metadata. Empty if it is none, or if the model's outputs show that it is another model's.
std::map<std::string, std::string> transformers_metadata(const std::string& description, const ModelInfo& info);

}  // namespace skerry
