#include <algorithm>

#include "core/engine.hpp"
#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/model_call.hpp"
#include "ops/quantization.hpp"
#include "skerry/ops/inference.hpp"

namespace skerry {
namespace {

/// An open first axis may be the batch or a count of results, and only a model that takes batches has the former.
bool has_batch_axis(const Type& output, const Node& run) {
  if (output.shape().empty()) return false;
  if (output.shape()[0] != any_size) return output.shape()[0] == 1;
  std::vector<Shape> shapes;
  shapes.reserve(run.inputs.size());
  for (const Value& input : run.inputs) shapes.push_back(input.type().shape());
  const ModelData& model = *run.operation.params.model("model");
  const auto free_batch = [](const ModelPort& port) {
    return !port.type.shape().empty() && port.type.shape()[0] == any_size;
  };
  if (output.shape().size() > 2 && std::ranges::any_of(model.info.inputs, free_batch)) return true;
  return model.network->batch_obstacle(shapes).empty();
}

Value as_asked(const Params& params, const Value& run) {
  return params["dequantize"] == ParamValue(true) ? dequantized(*params.model("model"), run) : run;
}

std::optional<Value> lower_infer(const Operation& operation, std::span<const Value> inputs) {
  return as_asked(operation.params, call_model(operation, inputs));
}

std::optional<Value> lower_infer_each(const Operation& operation, std::span<const Value> inputs) {
  const bool any_list = std::ranges::any_of(inputs, [](const Value& input) { return input.type().is_list(); });
  if (!any_list && !operation.find("regions"))
    refuse("it needs 'regions', or a list in 'in'; to run the model once, use infer");

  const Value run = call_model(operation, inputs);
  const auto entry = [&](const Value& output) {
    return has_batch_axis(output.type(), run.node()) ? step("drop_batch", {output}) : output;
  };
  const Value outputs = as_asked(operation.params, run);
  if (run.type().kind() != Kind::record) return entry(outputs);
  std::vector<Argument> fields;
  for (const auto& [name, type] : run.type().fields()) fields.emplace_back("in." + name, entry(outputs[name]));
  return step("record", std::move(fields));
}

Port one_entry_each(Port regions) {
  regions.entries = Entries::kept;
  return regions;
}

Param dequantize_param() {
  return {.name = "dequantize",
          .kind = ParamKind::flag,
          .doc = "Gives a quantised output as real values, by its stored scale and zero point.",
          .optional = true};
}

const Op& infer_op = define_op({
    .name = "infer",
    .doc = "Runs a model once. Gives its raw output tensor, or several by name.",
    .ports = {model_inputs_port(),
              {.name = "roi",
               .doc = "The region of interest: a region, x1, y1, x2, y2, or the first of a list.",
               .min = 0}},
    .params = {model_param(), dequantize_param()},
    .lower = lower_infer,
});

const Op& infer_each_op = define_op({
    .name = "infer_each",
    .doc = "Runs a model on each region, or on each entry of lists of one length. The entries have no batch axis.",
    .ports = {model_inputs_port(), one_entry_each(model_regions_port())},
    .params = {model_param(), dequantize_param()},
    .lower = lower_infer_each,
});

std::vector<Argument> with(const ModelInputs& in, const char* port, Value value) {
  std::vector<Argument> arguments = in.arguments();
  arguments.emplace_back(port, value);
  return arguments;
}

Value step_with(const char* op, const char* port, const Model& model, const ModelInputs& in,
                const InferOptions& options) {
  return step(op, options.regions ? with(in, port, *options.regions) : in.arguments(),
              {{"model", model}, {"dequantize", options.dequantize ? ParamValue(true) : ParamValue()}});
}

}

Value infer(const Model& model, const ModelInputs& in) { return step("infer", in.arguments(), {{"model", model}}); }

Value infer(const Model& model, const ModelInputs& in, Value roi) {
  return step("infer", with(in, "roi", roi), {{"model", model}});
}

Value infer(const Model& model, const ModelInputs& in, const Box& roi) {
  return infer(model, in, constant(Tensor::of(DType::f64, {4}, {roi.x1, roi.y1, roi.x2, roi.y2})));
}

Value infer(const Model& model, const ModelInputs& in, const InferOptions& options) {
  return step_with("infer", "roi", model, in, options);
}

Value infer_each(const Model& model, const ModelInputs& in, const InferOptions& options) {
  return step_with("infer_each", "regions", model, in, options);
}

Value infer_each(const Model& model, const ModelInputs& in, Value regions) {
  return step("infer_each", with(in, "regions", regions), {{"model", model}});
}

Value infer_each(const Model& model, const ModelInputs& in) {
  return step("infer_each", in.arguments(), {{"model", model}});
}

}
