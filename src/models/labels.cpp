#include "models/labels.hpp"

#include "core/fail.hpp"
#include "io/pipeline_file/yaml.hpp"
#include "io/read_lines.hpp"

namespace skerry {
namespace {

constexpr std::size_t most_bytes = std::size_t{64} << 20;

/// A Python dictionary from numbers to names, as printed, is YAML too. Anything else gives none.
std::vector<std::string> labels_in_metadata(const std::string& names) {
  pipeline_file::Item entries;
  try {
    entries = pipeline_file::parse_yaml(names);
  } catch (const Error&) {
    return {};
  }
  std::vector<std::string> labels;
  for (const pipeline_file::Item& entry : entries.items) {
    if (!entry.is_scalar() || (entries.is_map() && entry.key != std::to_string(labels.size()))) return {};
    labels.push_back(entry.text);
  }
  return labels;
}

}  // namespace

Model with_own_labels(Model model) {
  const auto names = model->info.metadata.find("names");
  if (!model->options.labels.empty() || names == model->info.metadata.end()) return model;
  const auto labelled = std::make_shared<ModelData>(*model);
  labelled->options.labels = labels_in_metadata(names->second);
  return labelled;
}

std::vector<std::string> read_labels(const std::string& path) {
  try {
    std::vector<std::string> labels = io::read_lines(path, most_bytes, "labels");
    if (labels.empty()) refuse("it is empty; put one label on each line");
    return labels;
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot read labels '{}'", path));
  }
}

}  // namespace skerry
