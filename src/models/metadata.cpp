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

/// Empty unless the text is a dictionary with class names. Other tools leave other things in the same places.
Metadata parse_metadata(const std::string& text, const char* place) {
  const std::optional<pipeline_file::Item> root = parse_literal(text);
  if (!root || !root->is_map() || root->find("names") == nullptr) return {};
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

/// Two exports in one folder overwrite each other's metadata.yaml, and each has its labels inside too.
bool is_of_another_model(const Metadata& beside, const Metadata& inside) {
  if (beside.empty() || !inside.contains("labels")) return false;
  const auto letters = [](std::string text) {
    std::erase_if(text, [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) == 0; });
    return text;
  };
  std::string names;
  for (const std::string& label : labels_in_metadata(beside.at("names"))) names += label;
  return letters(names) != letters(inside.at("labels"));
}

}  // namespace

void add_metadata(const ModelFiles& files, ModelInfo& info) {
  info.metadata.merge(transformers_metadata(files.metadata.head(pipeline_file::max_file_bytes), info));
  if (files.head().find("TFL3") == 4) {
    const std::string bytes = files.model.read();
    const tflite::Description description = tflite::describe(bytes);
    add_scales(description.inputs, info.inputs, info.metadata);
    add_scales(description.outputs, info.outputs, info.metadata);
    info.metadata.merge(parse_metadata(tflite::appended_metadata(bytes), found_in_tflite_archive));
  } else if (files.head().find("<net") != std::string::npos && !info.metadata.contains("task")) {
    const bool readable = files.metadata.size() <= pipeline_file::max_file_bytes;
    Metadata found = parse_metadata(readable ? files.metadata.read() : "", "metadata.yaml");
    if (found.empty() || is_of_another_model(found, info.metadata)) found = metadata_from_rt_info(info, files.model);
    info.metadata.merge(found);
  }
}

}  // namespace skerry
