#pragma once

#include "io/npy.hpp"
#include "skerry/model.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::pipeline_file {

inline constexpr int format_version = 1;

/// The text of a YAML file, up to the limit on its size.
std::string read_yaml_file(const std::string& path);

/// How the files that a pipeline file names are read. The layer above lends the first two, and several threads call
/// those at once.
struct FileAccess {
  Model (*model)(const std::string& path, ModelOptions options);
  std::vector<std::string> (*labels)(const std::string& path);
  std::string (*import)(const std::string& path) = read_yaml_file;
  Tensor (*array)(const std::string& path) = io::read_npy;
};

PipelineFile read(const std::string& path, const PipelineFileOptions& options, const FileAccess& access);

/// One entry of a sources file, from the text of its value alone.
SourceEntry read_source(const std::string& name, std::string_view text, const PipelineFile& pipeline);

}
