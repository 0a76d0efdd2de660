#pragma once

#include "skerry/model.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::pipeline_file {

inline constexpr int format_version = 1;

/// What the layer above lends to the reader. Several threads call these at once.
struct ModelLoader {
  Model (*model)(const std::string& path, ModelOptions options);
  std::vector<std::string> (*labels)(const std::string& path);
};

PipelineFile read(const std::string& path, const PipelineFileOptions& options, const ModelLoader& load);

}
