#include "ops/model_call.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/fixed_batch.hpp"
#include "core/metadata.hpp"
#include "core/model_input.hpp"
#include "core/node.hpp"
#include "ops/model_ports.hpp"
#include "ops/quantization.hpp"
#include "ops/sampling.hpp"
#include "ops/ultralytics.hpp"
#include "skerry/ops/regions.hpp"

namespace skerry {
namespace {

/// The values at `in`, in the model's order.
std::vector<Value> in_model_order(const ModelData& model, const Operation& operation, std::span<const Value> inputs,
                                  const FamilyInputs& family) {
  const std::vector<ModelPort>& ports = model.info.inputs;
  std::vector<std::optional<Value>> slots(ports.size());
  for (const auto& [name, tensor] : family.constants) slots[input_index(model, name)] = constant(tensor);
  std::size_t position = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (port_of(operation, i).name != "in") continue;
    const std::string_view key = key_of(operation.ports[i]);
    while (key.empty() && position < ports.size() && family.constants.contains(ports[position].name)) ++position;
    const std::size_t index = key.empty() ? position++ : input_index(model, key);
    if (ports.empty()) refuse("model '{}' has no inputs; leave 'in' out", model.options.name);
    if (index >= ports.size())
      refuse("model '{}' is given more values than it has inputs; it takes {}", model.options.name, names_of(ports));
    if (slots[index]) refuse("input '{}' of model '{}' is given twice", ports[index].name, model.options.name);
    slots[index] = inputs[i];
  }
  std::vector<Value> values;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (!slots[i])
      refuse("input '{}' of model '{}' is given nothing; 'in' must feed {}", ports[i].name, model.options.name,
             names_of(ports));
    values.push_back(*slots[i]);
  }
  return values;
}

/// The region at `roi` or the list at `regions`, either of which may be given as numbers.
std::optional<Value> chosen_regions(const Operation& operation, std::span<const Value> inputs) {
  const std::optional<std::size_t> roi = operation.find("roi");
  const std::optional<std::size_t> index = roi ? roi : operation.find("regions");
  if (!index) return std::nullopt;
  Value regions = inputs[*index];
  if (regions.type().kind() == Kind::tensor) {
    const bool lone_box = regions.type().shape().size() == 1;
    regions = to_regions(lone_box && !roi ? step("add_batch", {regions}) : regions);
  }
  if (regions.type().kind() != Kind::region)
    refuse("'{}' takes regions or boxes of x1, y1, x2, y2, not {}", operation.ports[*index], to_string(regions.type()));
  return roi && regions.type().is_list() ? pick(regions) : regions;
}

/// The user's keys for an input, on top of what the model's metadata says.
Params described_options(const ModelData& model, std::size_t input) {
  Params options = image_options(model, input);
  const std::optional<Ultralytics> ultralytics = Ultralytics::of(model);
  if (!ultralytics || ultralytics->is_replaced_by(options)) return options;
  if (!options.has("preset"))
    for (const auto& [name, value] : ultralytics->preprocessing())
      if (!options.has(name)) options.set(name, value);
  const Size own_size = picture_axes(model.info.inputs[input].type.shape(), options["layout"]).size;
  if (!options.has("size") && !own_size.known() && model.options.reshape.empty())
    options.set("size", ultralytics->size());
  return options;
}

/// A `preset` replaces all of a family's keys.
void fill_in(Params& options, const Params& family) {
  if (options.has("preset")) return;
  const bool sized = options.has("size") || options.has("min_side") || options.has("max_side");
  for (const auto& [name, value] : family)
    if (!options.has(name) && !(sized && (name == "size" || name.ends_with("_side")))) options.set(name, value);
}

Value to_model_tensor(const ModelData& model, std::size_t input, const Value& image,
                      const std::optional<Value>& regions, const Params& family) {
  const Type& wanted = model.info.inputs[input].type;
  const std::size_t rank = wanted.shape().size();
  if (rank < 2 || rank > 4 || (rank == 2 && wanted.shape()[0] == 1))
    refuse("it takes {}, which is no picture; feed it a tensor", to_string(wanted));

  Params options = described_options(model, input);
  options.set("size", picture_size(model, input)).set("quantize", {});
  fill_in(options, family);
  if (!options.has("color") && !options.has("preset"))
    refuse("say which colours it was trained on, with 'color' (rgb, bgr or gray) among the model's 'input' keys");
  const PictureAxes axes = picture_axes(wanted.shape(), options["layout"]);
  options.set("layout", axes.layout);
  if (!options.has("dtype")) options.set("dtype", wanted.dtype());
  if (quantizes_input(model, input)) Quantization::of(model, model.info.inputs[input])->quantize(options);

  const int channels = Sampling(check_params(to_tensor_params(), options)).channels();
  if (axes.channels != any_size && axes.channels != channels && (axes.channels == 1 || axes.channels == 3))
    refuse("it takes {}, with {}; set 'color' to {}", to_string(wanted),
           axes.channels == 1 ? "one channel" : "three channels", axes.channels == 1 ? "gray" : "rgb or bgr");

  std::vector<Argument> arguments{image};
  if (regions) arguments.emplace_back("region", *regions);
  Value tensor = step("to_tensor", std::move(arguments), options);
  for (std::size_t extra = rank; extra < 4; ++extra) tensor = step("drop_batch", {tensor});
  return tensor;
}

/// Numbers written in a file have no element type of their own, and a list's entries have no batch axis.
Value fitted_tensor(const Type& wanted, Value tensor, std::int64_t fixed_batch) {
  const Type given = tensor.type();
  if (tensor.node().is(Form::constant) && given.dtype() == DType::f64) {
    const Tensor& numbers = tensor.node().operation.params.tensor("value");
    // A lone number also serves an input such as 1x1.
    Shape shape = given.shape();
    while (given.shape().empty() && shape.size() < wanted.shape().size()) shape.push_back(1);
    tensor = constant(Tensor::of(wanted.dtype(), shape, numbers.numbers()));
  }
  const Shape& shape = wanted.shape();
  const bool lacks_batch = tensor.type().shape().size() + 1 == shape.size() &&
                           (shape[0] == 1 || shape[0] == any_size || shape[0] == fixed_batch);
  return lacks_batch ? step("add_batch", {tensor}) : tensor;
}

}

Port model_inputs_port() {
  return {.doc = "Images and tensors, in the model's order or by the names of its inputs.",
          .min = 0,
          .max = Port::many,
          .keyed = true};
}

Port model_regions_port() {
  return {.name = "regions",
          .doc = "Runs the model on each of these parts of the images: regions, or rows of x1, y1, x2, y2.",
          .min = 0};
}

Param model_param() { return {.name = "model", .kind = ParamKind::model, .doc = "The model."}; }

ParamValue picture_size(const ModelData& model, std::size_t input) {
  const Params options = described_options(model, input);
  const Size own = picture_axes(model.info.inputs[input].type.shape(), options["layout"]).size;
  return options.has("size") || !own.known() ? options["size"] : ParamValue(own);
}

bool quantizes_input(const ModelData& model, std::size_t input) {
  const ModelPort& port = model.info.inputs[input];
  const bool stored = Quantization::of(model, port).has_value();
  const Params options = check_params(model_input_params(), described_options(model, input));
  // Whoever replaces a preset's `scale` may have worked out the levels already.
  if (!options.has("quantize")) return stored && options.has("preset") && !options.has("scale");
  if (options.flag("quantize") && !stored && holds_levels(port.type.dtype()))
    refuse("'quantize' needs a stored scale, and the file has none; give the levels by 'scale' and 'mean'");
  return stored && options.flag("quantize");
}

Value call_model(const Operation& operation, std::span<const Value> inputs, const FamilyInputs& family) {
  const ModelData& model = *operation.params.model("model");
  const std::optional<Value> regions = chosen_regions(operation, inputs);
  std::vector<Argument> tensors;
  bool any_image = false;
  for (const Value& value : in_model_order(model, operation, inputs, family)) {
    const std::size_t input = tensors.size();
    const ModelPort& port = model.info.inputs[input];
    const Kind kind = value.type().kind();
    any_image |= kind == Kind::image;
    try {
      if (kind == Kind::record) refuse("it is given {}; pick one of them as STEP.NAME", to_string(value.type()));
      if (kind != Kind::image && kind != Kind::tensor)
        refuse("it takes an image or a tensor, not {}", to_string(value.type()));
      tensors.emplace_back(kind == Kind::image ? to_model_tensor(model, input, value, regions, family.preprocessing)
                                               : fitted_tensor(port.type, value, fixed_batch_of(model.info)));
    } catch (const Error&) {
      rethrow_within(fmt::format("input '{}' of model '{}'", port.name, model.options.name));
    }
  }
  if (regions && !any_image) refuse("it is given regions, but 'in' has no image to take them from");
  return step("run_model", std::move(tensors), {{"model", operation.params["model"]}});
}

PictureAxes picture_axes(const Shape& shape, const ParamValue& layout) {
  const auto from_end = [&](std::size_t n) {
    return n <= shape.size() ? static_cast<int>(shape[shape.size() - n]) : 1;
  };
  const auto colours = [](int length) { return length == 1 || length == 3; };
  const bool channels_last =
      layout.given() ? layout == ParamValue("nhwc") : colours(from_end(1)) && !colours(from_end(3));
  if (channels_last) return {"nhwc", {from_end(2), from_end(3)}, from_end(1)};
  return {"nchw", {from_end(1), from_end(2)}, from_end(3)};
}

}
