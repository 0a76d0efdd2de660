#include "models/metadata.hpp"

#include <algorithm>
#include <cctype>

#include "core/fail.hpp"
#include "core/metadata.hpp"
#include "models/labels.hpp"
#include "models/literal.hpp"
#include "models/rt_info.hpp"
#include "models/transformers.hpp"
#include "tflite/read.hpp"

namespace skerry {
namespace {

using Metadata = std::map<std::string, std::string>;

/// Empty unless the text is a dictionary with class names, or with a task and a size. Other tools leave other things in
/// the same places.
Metadata parse_metadata(const std::string& text, const char* place) {
  const std::optional<pipeline_file::Item> root = parse_literal(text);
  const auto has = [&](const char* key) { return root && root->is_map() && root->find(key) != nullptr; };
  if (!has("names") && !(has("task") && has("imgsz"))) return {};
  Metadata metadata{{found_in_key, place}};
  for (const pipeline_file::Item& entry : root->items) {
    const std::string literal = python_literal(entry);
    metadata.emplace(entry.key, entry.is_scalar() && literal.starts_with('\'') ? entry.text : literal);
  }
  return metadata;
}

void add_scales(const std::vector<tflite::QuantizedPort>& stored, const std::vector<ModelPort>& ports,
                Metadata& metadata) {
  for (const tflite::QuantizedPort& quantized : stored)
    for (const ModelPort& port : ports)
      if (holds_levels(port.type.dtype()) &&
          (port.name == quantized.name || std::ranges::count(port.aliases, quantized.name) > 0))
        metadata[quantization_key(port.name)] = fmt::format("{} {}", quantized.scale, quantized.zero_point);
}

std::string value_of(const Metadata& metadata, const char* key) {
  return metadata.contains(key) ? metadata.at(key) : "";
}

Metadata metadata_beside(const ModelFiles& files, const char* place) {
  if (files.metadata.size() > pipeline_file::max_file_bytes) return {};
  return parse_metadata(files.metadata.read(), place);
}

/// The labels without the blanks and marks that `rt_info` changes.
std::string letters_of_labels(const Metadata& metadata) {
  std::string letters;
  for (const std::string& label : labels_in_metadata(value_of(metadata, "names"))) letters += label;
  std::erase_if(letters, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
  return letters;
}

Metadata metadata_of_tflite(ModelFiles& files, const std::string& bytes) {
  Metadata inside = parse_metadata(tflite::appended_metadata(bytes), found_in_tflite_archive);
  Metadata beside = inside.empty() ? metadata_beside(files, found_beside_tflite) : Metadata();
  if (beside.empty()) files.metadata = store::Blob();
  return beside.empty() ? inside : beside;
}

Metadata metadata_of_ir(ModelFiles& files, const ModelInfo& info) {
  Metadata inside = metadata_from_rt_info(info, files.model);
  Metadata beside = metadata_beside(files, "the YAML file beside it");
  const bool same_task = !inside.contains("task") || !beside.contains("task") || inside.at("task") == beside.at("task");
  // Two exports in one folder overwrite each other's metadata.yaml.
  const bool same_model = !inside.empty() && same_task && letters_of_labels(inside) == letters_of_labels(beside);
  if (beside.empty() || (files.shares_metadata && !same_model)) {
    files.metadata = store::Blob();
    return inside;
  }
  // What the shapes tell only fills gaps, and is no match for `nms` among the export's arguments.
  if (beside.contains("args")) inside.erase("end2end");
  if (same_task) beside.merge(inside);
  return beside;
}

}  // namespace

void add_metadata(ModelFiles& files, ModelInfo& info) {
  Metadata found = transformers_metadata(files.metadata.head(pipeline_file::max_file_bytes), info);
  if (files.head().find("TFL3") == 4) {
    const std::string bytes = files.model.read();
    const tflite::Description description = tflite::describe(bytes);
    add_scales(description.inputs, info.inputs, info.metadata);
    add_scales(description.outputs, info.outputs, info.metadata);
    if (found.empty()) found = metadata_of_tflite(files, bytes);
  } else if (found.empty() && files.head().find("<net") != std::string::npos && !info.metadata.contains("task")) {
    found = metadata_of_ir(files, info);
  }
  info.metadata.merge(found);
}

}  // namespace skerry
