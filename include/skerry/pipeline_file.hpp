#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

struct PipelineFileOptions {
  /// Changes to the file, in order, each as "KEY.PATH=VALUE" with the value in YAML.
  std::vector<std::string> settings;
  /// Replaces every model's `precision`, unless it is empty.
  std::string precision;
};

struct PipelineFile {
  /// Internal: for a graph from elsewhere, such as a bundle's. It has no files and no places.
  static PipelineFile of(Graph graph);

  /// Its inputs, steps and outputs are named as in the file.
  Graph graph;
  /// The inputs that no output needs.
  std::set<std::string> unused_inputs;
  /// The models that the outputs need. Others are not loaded.
  std::vector<Model> models;
  /// The pipeline file, and the model and label files that it names.
  std::vector<std::string> files;
  /// Internal: "FILE:LINE" for each "step 'NAME'", "model 'NAME'" and "input 'NAME'".
  std::map<std::string, std::string, std::less<>> places;

  /// The place among the graph's inputs or outputs. For another name they throw a `UsageError` that suggests one.
  std::size_t input_index(std::string_view name) const;
  std::size_t output_index(std::string_view name) const;
  /// Puts the file and the line before a message of your own that names a step, a model or an input. Skerry's errors
  /// have them already, and stay as they are.
  std::string locate(std::string_view message) const;
};

/// Reads a pipeline file and its models. Errors name the file, the line and the step.
PipelineFile load_pipeline_file(const std::string& path, const PipelineFileOptions& options = {});

/// Writes a file that loads as an equal graph. Models are named by their paths, so one from memory is refused.
void save_pipeline_file(const Graph& graph, const std::string& path);

struct SourceEntry {
  std::string name;
  /// What `open` takes.
  std::string url;
  /// The input of the pipeline that it feeds.
  std::size_t input = 0;
  /// One for each of the pipeline's inputs, and empty where the source gives none.
  std::vector<Data> constants;
  /// As in `OpenOptions`, where the source gives them.
  std::optional<double> start;
  std::optional<double> end;
  std::optional<double> rate;
  std::optional<bool> keyframes;
};

/// Reads a file that gives each of a pipeline's sources a name, a URL and its own constants.
std::vector<SourceEntry> load_sources_file(const std::string& path, const PipelineFile& pipeline);

}
