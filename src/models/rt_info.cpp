#include "models/rt_info.hpp"

#include <sstream>

#include "core/fail.hpp"
#include "core/metadata.hpp"
#include "models/literal.hpp"

namespace skerry {
namespace {

using Metadata = std::map<std::string, std::string>;

/// The task of a detector that has `extras` numbers for each box after its scores, and no prototypes.
Metadata task_with(std::int64_t extras) {
  if (extras == 0) return {{"task", "detect"}};
  if (extras == 1) return {{"task", "obb"}};
  // Points have two numbers or three, and a multiple of six could be either.
  if (extras < 0 || (extras % 2 == 0) == (extras % 3 == 0)) return {};
  const int values = extras % 2 == 0 ? 2 : 3;
  return {{"task", "pose"}, {"kpt_shape", fmt::format("[{}, {}]", extras / values, values)}};
}

Metadata task_of(const ModelInfo& info, std::int64_t classes, const store::Blob& xml) {
  const Shape& input = info.inputs[0].type.shape();
  const Shape& output = info.outputs[0].type.shape();
  if (info.outputs.size() == 1 && output.size() == 2 && output[1] == classes) return {{"task", "classify"}};
  if (output.size() != 3 || info.outputs.size() > 2) return {};
  // No other model of theirs has deformable attention.
  if (xml.read().find("type=\"GridSample\"") != std::string::npos)
    return {{"task", "detect"}, {"head", "RTDETRDecoder"}};

  // A model that is not end to end has a column for each cell. Its finest cells are 8 pixels or less, but for
  // YOLOv3-tiny's.
  const auto cells = [&](int side) { return input[2] / side * (input[3] / side); };
  const bool known = input[2] != any_size && input[3] != any_size;
  const bool end_to_end =
      output[2] != any_size && (!known || (output[2] < cells(8) && output[2] != cells(16) + cells(32)));
  Metadata metadata = info.outputs.size() == 2 ? Metadata{{"task", "segment"}}
                                               : task_with(end_to_end ? output[2] - 6 : output[1] - 4 - classes);
  if (!metadata.empty()) metadata["end2end"] = end_to_end ? "True" : "False";
  return metadata;
}

}  // namespace

Metadata metadata_from_rt_info(const ModelInfo& info, const store::Blob& xml) {
  const auto stated = [&](const char* key) { return info.metadata.contains(key) ? info.metadata.at(key) : ""; };
  if (!stated("model_type").starts_with("YOLO") || stated("pad_value") != "114" ||
      !stated("scale_values").starts_with("255") || info.inputs.size() != 1 || info.inputs[0].type.shape().size() != 4)
    return {};

  pipeline_file::Item names = pipeline_file::Item::list();
  std::istringstream labels(stated("labels"));
  for (std::string label; labels >> label;) names.items.push_back({.quoted = true, .text = label});
  Metadata metadata = task_of(info, std::ssize(names.items), xml);
  metadata.insert({{found_in_key, "rt_info"}, {"names", python_literal(names)}});
  if (info.inputs[0].type.shape()[1] == 1) metadata["channels"] = "1";
  return metadata;
}

}  // namespace skerry
