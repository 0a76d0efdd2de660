#include "ops/ultralytics.hpp"

#include <algorithm>
#include <sstream>

#include "core/fail.hpp"
#include "core/metadata.hpp"
#include "ops/anchors.hpp"
#include "ops/model_call.hpp"

namespace skerry {
namespace {

/// From text such as "[17, 3]".
std::optional<std::array<int, 2>> positive_pair(const std::string& text) {
  std::istringstream stream(text);
  std::array<int, 2> pair{};
  char mark = 0;
  if (stream >> mark >> pair[0] >> mark >> pair[1] && pair[0] > 0 && pair[1] > 0) return pair;
  return std::nullopt;
}

bool contains(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// That of the first output with so many axes, or an empty one.
Shape shape_of_rank(const Type& outputs, std::size_t rank) {
  for (const auto& [name, type] : outputs.kind() == Kind::record ? outputs.fields() : Type::Fields{{"", outputs}})
    if (type.kind() == Kind::tensor && type.shape().size() == rank) return type.shape();
  return {};
}

}

std::optional<Ultralytics> Ultralytics::of(const ModelData& model) {
  const Ultralytics exported(model);
  const bool described =
      !exported.task().empty() && !(exported.metadata("names").empty() && exported.metadata("imgsz").empty() &&
                                    exported.metadata("kpt_shape").empty());
  return described ? std::optional(exported) : std::nullopt;
}

const std::string& Ultralytics::metadata(const std::string& key) const {
  static const std::string nothing;
  const auto found = model_->info.metadata.find(key);
  return found == model_->info.metadata.end() ? nothing : found->second;
}

std::string Ultralytics::task() const { return early_decoder().empty() ? metadata("task") : "detect"; }

std::string Ultralytics::early_decoder() const {
  const ModelInfo& info = model_->info;
  const std::int64_t classes = std::ssize(model_->options.labels);
  if (!metadata("task").empty() || metadata("stride").empty() || metadata("names").empty() || classes == 0 ||
      info.inputs.size() != 1 || info.outputs.size() != 1)
    return {};
  const Size input = picture_axes(info.inputs[0].type.shape(), {}).size;
  const Shape output = shape_of_rank(info.outputs[0].type, 3);
  if (!input.known() || output.empty()) return {};
  const std::int64_t cells = pyramid_cells(input);
  if (output[1] >= 3 * cells && output[2] == 5 + classes) return "yolov5";
  return output[1] == 4 + classes && output[2] >= cells ? "yolov8" : "";
}

bool Ultralytics::is_end_to_end(const Type& outputs) const {
  if (metadata("end2end") == "True" || contains(metadata("args"), "'nms': True")) return true;
  // Older exports, such as YOLOv10's, do not say. They have a row for each box, and the others a column.
  const Shape boxes = shape_of_rank(outputs, 3);
  if (!metadata("end2end").empty() || boxes.empty()) return false;
  std::int64_t extras = task() == "obb" ? 1 : 0;
  if (const auto points = positive_pair(metadata("kpt_shape")); points && task() == "pose")
    extras = std::int64_t{(*points)[0]} * (*points)[1];
  if (const Shape prototypes = shape_of_rank(outputs, 4); !prototypes.empty() && task() == "segment")
    extras = prototypes[is_nhwc() ? 3 : 1];
  return boxes[2] == 6 + extras && boxes[1] != 4 + std::ssize(model_->options.labels) + extras;
}

bool Ultralytics::is_rt_detr() const {
  return metadata("head") == "RTDETRDecoder" || contains(metadata("description"), "Ultralytics rtdetr") ||
         contains(metadata("description"), "Ultralytics rt-detr");
}

bool Ultralytics::is_tflite() const {
  return metadata(found_in_key) == found_in_tflite_archive || metadata(found_in_key) == found_beside_tflite;
}

bool Ultralytics::is_nhwc() const {
  const std::vector<ModelPort>& inputs = model_->info.inputs;
  return is_tflite() && !inputs.empty() && picture_axes(inputs[0].type.shape(), {}).layout == "nhwc";
}

bool Ultralytics::is_replaced_by(const Params& input) const {
  if (!early_decoder().empty()) return input.has("preset") || input.has("color");
  if (metadata(found_in_key).empty()) return false;
  const bool takes_levels = holds_levels(model_->info.inputs.at(0).type.dtype());
  const bool normalizes = input.has("scale") || input.has("mean") || input.has("std");
  return input.has("preset") || (input.has("color") && (normalizes || (takes_levels && !input.has("quantize"))));
}

std::optional<Size> Ultralytics::size() const {
  const auto sides = positive_pair(metadata("imgsz"));
  return sides ? std::optional(Size{(*sides)[1], (*sides)[0]}) : std::nullopt;
}

Params Ultralytics::preprocessing() const {
  Params params{{"preset", "ultralytics"}};
  if (metadata("channels") == "1") params.set("color", Color::gray);
  if (task() == "classify") params.set("fit", "center_crop").set("interpolation", "linear_antialias");
  if (is_rt_detr()) params.set("fit", "stretch");
  return params;
}

std::string Ultralytics::decoder(const Type& outputs) const {
  const std::string& name = model_->options.name;
  if (task() == "classify") refuse("model '{}' is a classifier, says its metadata; use classify", name);
  constexpr std::array tasks{"detect", "pose", "segment", "obb"};
  if (std::ranges::count(tasks, task()) == 0)
    refuse("model '{}' is an Ultralytics export for '{}', which no built-in decoder reads; use infer, or your own op",
           name, task());
  if (is_rt_detr()) return "rtdetr";
  if (!early_decoder().empty()) return early_decoder();
  return is_end_to_end(outputs) ? "boxes" : "yolov8";
}

Params Ultralytics::decoder_params_without_metadata(const ModelData& model) {
  const bool through_tensorflow = model.options.input["preset"] == ParamValue("ultralytics") &&
                                  !model.info.inputs.empty() &&
                                  picture_axes(model.info.inputs[0].type.shape(), {}).layout == "nhwc";
  return through_tensorflow ? Params{{"units", "either"}} : Params();
}

Params Ultralytics::decoder_params(const std::string& decoder) const {
  Params params;
  // Exports through TensorFlow have had pixels, fractions, and boxes in fractions with points in pixels, under the
  // same metadata. LiteRT's are fractions unless they are end to end.
  if (is_nhwc())
    params.set("units", "either");
  else if (is_tflite() && decoder == "yolov8")
    params.set("units", "fraction");
  if (task() != "detect") params.set("task", task());
  if (task() == "segment" && is_nhwc()) params.set("prototype_layout", "nhwc");
  if (task() != "pose") return params;
  const auto shape = positive_pair(metadata("kpt_shape"));
  if (!shape || (*shape)[1] < 2 || (*shape)[1] > 3)
    refuse("model '{}' is for poses, but its 'kpt_shape' is '{}' and not such as [17, 3]; export it again",
           model_->options.name, metadata("kpt_shape"));
  return params.set("point_shape", std::vector<double>(shape->begin(), shape->end()));
}

}
