#include "ops/detr_export.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "core/fail.hpp"
#include "core/metadata.hpp"
#include "ops/model_ports.hpp"
#include "ops/sampling.hpp"

namespace skerry {
namespace {

using Numbers = std::vector<double>;

/// Whether a port has this name and these axes. A length that either leaves free fits.
bool has(const std::vector<ModelPort>& ports, std::string_view name, const Shape& shape) {
  const auto port = std::ranges::find(ports, name, &ModelPort::name);
  const auto fit = [](std::int64_t a, std::int64_t b) { return a == b || a == any_size || b == any_size; };
  return port != ports.end() && std::ranges::equal(port->type.shape(), shape, fit);
}

const Shape picture{any_size, 3, any_size, any_size};
const Shape four_each{any_size, any_size, 4};
const Shape some_each{any_size, any_size, any_size};

/// A tensor of ones for the input of this name, with the length 1 where it is free.
std::pair<std::string, Tensor> ones_for(const ModelData& model, const std::string& name) {
  const Type& type = model.info.inputs[input_index(model, name)].type;
  Shape shape{1};
  for (std::size_t axis = 1; axis < type.shape().size(); ++axis)
    shape.push_back(std::max<std::int64_t>(type.shape()[axis], 1));
  return {name, Tensor::of(type.dtype(), shape, {1})};
}

/// What the package `rfdetr` writes. MMDeploy has the same names, but for rows of five and for class numbers.
std::optional<DetrExport> roboflow(const ModelData& model) {
  const auto& [inputs, outputs] = std::tie(model.info.inputs, model.info.outputs);
  if (inputs.size() != 1 || !has(inputs, inputs[0].name, picture) || !has(outputs, "dets", four_each) ||
      !has(outputs, "labels", some_each))
    return std::nullopt;
  if (!picture_axes(inputs[0].type.shape(), {}).size.known() && !image_options(model, 0).has("size"))
    refuse("model '{}' is an RF-DETR whose size is free; give its 'input' the 'size' that it was trained at",
           model.options.name);
  const Params preprocessing{{"color", Color::rgb},
                             {"scale", Numbers{1.0 / 255}},
                             {"mean", Numbers{0.485, 0.456, 0.406}},
                             {"std", Numbers{0.229, 0.224, 0.225}}};
  return DetrExport{.decoder = "detr_sigmoid", .inputs = {.preprocessing = preprocessing}};
}

/// What the repositories of RT-DETR and D-FINE write. Told that the picture is 1x1, it gives its boxes as fractions.
std::optional<DetrExport> deployed(const ModelData& model) {
  const auto& [inputs, outputs] = std::tie(model.info.inputs, model.info.outputs);
  const Shape one_each{any_size, any_size};
  if (inputs.size() != 2 || !has(inputs, "images", picture) || !has(inputs, "orig_target_sizes", {any_size, 2}) ||
      !has(outputs, "boxes", four_each) || !has(outputs, "scores", one_each) || !has(outputs, "labels", one_each))
    return std::nullopt;
  const Params preprocessing{{"color", Color::rgb},
                             {"scale", Numbers{1.0 / 255}},
                             {"interpolation", "linear_antialias"},
                             {"size", Size{640, 640}}};
  const DType dtype = inputs[input_index(model, "orig_target_sizes")].type.dtype();
  return DetrExport{.decoder = "boxes",
                    .decoder_params = {{"units", "fraction"}},
                    .inputs = {preprocessing, {{"orig_target_sizes", Tensor::of(dtype, {1, 2}, {1})}}}};
}

/// An export of the package `transformers`, whose preprocessing has been put into its metadata.
std::optional<DetrExport> described(const ModelData& model) {
  const auto& [inputs, outputs, metadata] = std::tie(model.info.inputs, model.info.outputs, model.info.metadata);
  const bool masked = has(inputs, "pixel_mask", some_each);
  if (!metadata.contains(sigmoid_detr_key) || inputs.size() != (masked ? 2 : 1) ||
      !has(outputs, "pred_boxes", four_each))
    return std::nullopt;
  DetrExport found{.decoder = "detr_sigmoid", .inputs = {.preprocessing = {{"color", Color::rgb}}}};
  if (masked) found.inputs.constants.insert(ones_for(model, "pixel_mask"));
  for (const Param& param : to_tensor_params()) {
    const auto entry = metadata.find(input_key(param.name));
    if (entry == metadata.end()) continue;
    std::istringstream text(entry->second);
    const Numbers numbers{std::istream_iterator<double>(text), std::istream_iterator<double>()};
    ParamValue value = entry->second;
    if (!numbers.empty()) value = numbers.size() == 1 ? ParamValue(numbers[0]) : ParamValue(numbers);
    found.inputs.preprocessing.set(param.name, value);
  }
  return found;
}

}

std::optional<DetrExport> DetrExport::of(const ModelData& model) {
  for (const auto recognise : {described, roboflow, deployed})
    if (std::optional<DetrExport> found = recognise(model)) return found;
  return std::nullopt;
}

}
