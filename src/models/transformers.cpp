#include "models/transformers.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "core/metadata.hpp"

namespace skerry {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Metadata = std::map<std::string, std::string>;

constexpr std::array sigmoid_types{"conditional_detr", "d_fine",  "dab-detr", "deformable_detr", "deimv2",
                                   "lw_detr",          "rf_detr", "rt_detr",  "rt_detr_v2"};
constexpr std::uintmax_t most_bytes = 16 << 20;

/// It is no object if the file is missing or holds no JSON.
Json read_json(const fs::path& path) {
  std::error_code missing;
  if (fs::file_size(path, missing) > most_bytes) return {};
  return Json::parse(std::ifstream(path), nullptr, false);
}

/// One number or several.
std::vector<double> numbers_in(const Json& json) {
  return json.is_array() ? json.get<std::vector<double>>() : std::vector{json.get<double>()};
}

/// The parameters of `to_tensor` that do what the processor does. It throws if a key is missing.
Metadata preprocessing_of(const Json& processor) {
  Metadata keys;
  const auto set = [&](const char* name, const std::vector<double>& numbers) {
    std::string& text = keys[input_key(name)];
    for (const double number : numbers) text += fmt::format("{}{}", text.empty() ? "" : " ", number);
  };
  const auto sides = [](const Json& size) { return std::vector<double>{size.at("width"), size.at("height")}; };
  const double scale = processor.value("do_rescale", true) ? processor.value("rescale_factor", 1.0 / 255) : 1;
  std::vector<double> mean{0};
  if (processor.at("do_normalize").get<bool>()) {
    mean = numbers_in(processor.at("image_mean"));
    set("std", numbers_in(processor.at("image_std")));
  }
  set("scale", {scale});
  set("mean", mean);
  // These are Pillow's numbers for its filters.
  const int filter = processor.value("resample", 2);
  if (!processor.value("do_resize", true) || (filter != 2 && filter != 3)) return {};
  keys[input_key("interpolation")] = filter == 2 ? "linear_antialias" : "cubic_antialias";

  const Json& size = processor.at("size");
  const auto states = [&](const char* key) { return size.contains(key) && !size.at(key).is_null(); };
  if (states("shortest_edge")) {
    set("min_side", numbers_in(size.at("shortest_edge")));
    set("max_side", numbers_in(size.at(states("longest_edge") ? "longest_edge" : "shortest_edge")));
  } else if (states("max_width")) {
    set("size", sides(processor.at("pad_size")));
    keys[input_key("fit")] = "letterbox";
    keys[input_key("anchor")] = "top_left";
    // It pads with zeros after it has normalised.
    for (double& level : mean) level /= scale;
    set("pad", mean);
  } else {
    set("size", sides(size));
  }
  return keys;
}

}  // namespace

TransformersFiles transformers_files(const fs::path& folder) {
  // The hub keeps ONNX exports in a folder of that name, under their description.
  std::error_code missing;
  const bool nested = folder.filename() == "onnx" && !fs::exists(folder / "config.json", missing);
  const fs::path place = nested ? folder.parent_path() : folder;
  return {place / "config.json", place / "preprocessor_config.json"};
}

std::string describe_transformers_model(const TransformersFiles& files) {
  try {
    const Json config = read_json(files.config);
    const std::string type = config.is_object() ? config.value("model_type", "") : "";
    if (std::ranges::count(sigmoid_types, type) == 0) return "";
    Metadata metadata = preprocessing_of(read_json(files.processor));
    if (metadata.empty()) return "";
    metadata[sigmoid_detr_key] = type;
    // The package leaves its default of two unnamed classes out.
    const auto labels = config.value("id2label", Metadata());
    if (!labels.empty()) metadata["names"] = Json(labels).dump();
    return Json{{"transformers", metadata}, {"classes", labels.empty() ? 2 : labels.size()}}.dump();
  } catch (const Json::exception&) {
    return "";
  }
}

Metadata transformers_metadata(const std::string& description, const ModelInfo& info) {
  const auto logits = std::ranges::find(info.outputs, "logits", &ModelPort::name);
  if (logits == info.outputs.end() || logits->type.shape().size() != 3) return {};
  try {
    const Json json = Json::parse(description);
    const std::int64_t classes = logits->type.shape()[2];
    if (classes != any_size && classes != json.at("classes").get<std::int64_t>()) return {};
    return json.at("transformers").get<Metadata>();
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace skerry
