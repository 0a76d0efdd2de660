#include <algorithm>

#include "core/fail.hpp"
#include "ops/model_call.hpp"
#include "ops/model_ports.hpp"
#include "ops/quantization.hpp"
#include "skerry/ops/inference.hpp"

namespace skerry {
namespace {

std::vector<Param> classify_params() {
  return {
      model_param(),
      {.name = "softmax",
       .kind = ParamKind::flag,
       .doc = "Applies softmax, to turn logits into probabilities.",
       .fallback = false},
      {.name = "top",
       .kind = ParamKind::integer,
       .doc = "The number of classes to give: the k of top-k.",
       .fallback = 5,
       .min = 1},
      {.name = "output",
       .kind = ParamKind::text,
       .doc = "The output that holds the scores, if the model has several.",
       .optional = true},
  };
}

/// A model that is fed raw levels gives raw levels, but their softmax would mean nothing.
bool dequantizes(const Params& params, std::span<const Value> inputs) {
  if (params.has("dequantize")) return params.flag("dequantize");
  const bool gets_picture =
      std::ranges::any_of(inputs, [](const Value& in) { return in.type().kind() == Kind::image; });
  return params.flag("softmax") || (gets_picture && quantizes_input(*params.model("model"), 0));
}

std::optional<Value> lower_classify(const Operation& operation, std::span<const Value> inputs) {
  Params params = operation.params;
  const ModelData& model = *operation.params.model("model");
  const std::vector<ModelPort>& outputs = model.info.outputs;
  if (outputs.size() > 1 && !params.has("output"))
    refuse("model '{}' gives {}; name one of them as 'output'", model.options.name, names_of(outputs));
  const std::size_t index = params.has("output") ? output_index(model, params.text("output")) : 0;

  Value run = call_model(operation, inputs);
  if (dequantizes(params, inputs)) run = dequantized(model, run);
  params.set("dequantize", {});
  return step("top_classes", {outputs.size() > 1 ? run[outputs[index].name] : run}, params);
}

Type infer_top_classes(const Operation& operation) {
  const Shape& shape = operation.inputs[0].shape();
  if (std::ranges::count_if(shape, [](std::int64_t length) { return length > 1; }) > 1)
    refuse("a classifier gives one score for each class, as in 1x1000, but model '{}' gives {}; use infer",
           operation.params.model("model")->options.name, to_string(shape));
  return Type::classes();
}

const Op& classify_op = define_op({
    .name = "classify",
    .doc = "Runs an image classifier. Gives the top classes with their scores and labels, for the frame or for each "
           "region.",
    .ports = {model_inputs_port(), model_regions_port()},
    .params =
        [] {
          std::vector<Param> params = classify_params();
          params.push_back({.name = "dequantize",
                            .kind = ParamKind::flag,
                            .doc = "Whether quantised scores become real values. By default they do with `softmax`, "
                                   "or if the model's input was quantised from real values.",
                            .optional = true});
          return params;
        }(),
    .lower = lower_classify,
});

const Op& top_classes_op = define_op({
    .name = "top_classes",
    .doc = "The best classes among a classifier's scores.",
    .params = classify_params(),
    .infer = infer_top_classes,
    .internal = true,
});

}

Value classify(const Model& model, const ModelInputs& in, const ClassifyOptions& options) {
  std::vector<Argument> arguments = in.arguments();
  if (options.regions) arguments.emplace_back("regions", *options.regions);
  return step("classify", std::move(arguments),
              {{"model", model},
               {"softmax", options.softmax},
               {"top", options.top},
               {"output", options.output},
               {"dequantize", options.dequantize}});
}

}
