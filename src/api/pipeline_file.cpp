#include "skerry/pipeline_file.hpp"

#include <algorithm>
#include <filesystem>

#include "api/pipeline_impl.hpp"
#include "core/node.hpp"
#include "io/pipeline_file/read.hpp"
#include "models/cache.hpp"
#include "skerry/model.hpp"

namespace skerry {

PipelineFile load_pipeline_file(const std::string& path, const PipelineFileOptions& options) {
  PipelineFile file = pipeline_file::read(path, options, {.model = load_model, .labels = read_labels});
  // Only a model itself says where its weights are.
  for (const Model& model : file.models)
    for (const std::string& own : CachedNetwork::of(model).files().paths)
      if (std::ranges::none_of(file.files,
                               [&](const std::string& named) { return std::filesystem::absolute(named) == own; }))
        file.files.push_back(own);
  return file;
}

PipelineFile PipelineFile::of(Graph graph) {
  PipelineFile file{.graph = std::move(graph)};
  for (const InputSpec& input : input_specs(file.graph))
    if (!input.used) file.unused_inputs.insert(input.name);
  for (const Value& value : in_order(file.graph.outputs))
    for (const auto& [name, param] : value.node().operation.params)
      if (const auto* model = std::get_if<Model>(&param.variant());
          model && std::ranges::count(file.models, *model) == 0)
        file.models.push_back(*model);
  return file;
}

}
