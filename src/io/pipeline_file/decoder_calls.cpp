// A step of `detect` whose decoder is a function is spelled out as to_boxes(FUNCTION(run_detector(...))).
#include <algorithm>

#include "io/pipeline_file/expansion.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

const Item* find_param(const Function& function, std::string_view name) {
  const auto found = std::ranges::find(function.params, name, &Item::key);
  return found == function.params.end() ? nullptr : &*found;
}

/// The part of a step of `detect` that another op has keys for.
Definition part_of(const Definition& detect, std::string_view op) {
  Definition part{.site = detect.site, .op = &find_op(op), .models = detect.models};
  for (const Param& param : part.op->params) part.params.set(param.name, detect.params[param.name]);
  return part;
}

ParamValue input_size(const Model& model) {
  return primitive(step("skerry:input_size", {}, {{"model", model}})).node().operation.params["value"];
}

}

DecoderCall Expansion::decoder_call(const Op& op, const Term& decoder) const {
  if (decoder.scope == nullptr || !library_.has_function(decoder.item->text) || &op != &find_op("detect")) return {};
  DecoderCall call{.function = decoder.scope->module->find(decoder.item->text)};
  if (call.function == nullptr) return {};
  const std::vector<std::string> taken = keys_of(op);
  for (const Item& param : call.function->params)
    if (param.key != "size" && std::ranges::count(taken, param.key) == 0) call.own_keys.push_back(param.key);
  return call;
}

/// A decoder is offered what one in C++ is: the `size` of the model's input, and the lowest `score` that is kept.
Term Expansion::detect_with(DecoderCall decoder, const Definition& detect) {
  const Function& function = *decoder.function;
  if (detect.models.empty()) refuse("'model' is missing; name one of those under 'models'");
  if (function.inputs.size() != 1)
    refuse("a decoder has one `in`, for the model's outputs, and the function '{}' has {}", function.name(),
           function.inputs.size());
  Definition run = part_of(detect, "skerry:run_detector");
  run.arguments = detect.arguments;
  Arguments& offered = decoder.arguments;
  offered.positional.push_back(add(std::move(run)));

  Definition boxes = part_of(detect, "skerry:to_boxes");
  // The step's `backend` and `island` are about the model and its input, as with a built-in decoder.
  boxes.site.pin.clear();
  boxes.site.tag.clear();
  if (const Item* iou = find_param(function, "iou"); iou != nullptr && !boxes.params.has("iou"))
    set_param(boxes, *std::ranges::find(boxes.op->params, "iou", &Param::name), *iou);
  for (const Param& param : boxes.op->params) {
    const ParamValue& value = boxes.params.has(param.name) ? boxes.params[param.name] : param.fallback;
    if ((param.name == "score" || param.name == "iou") && value.given() && find_param(function, param.name))
      offered.keywords.emplace_back(param.name, literal(write_param(value)));
  }
  if (find_param(function, "size") != nullptr) {
    steps_.depends_on_models = true;
    const Model model = loaded_.empty() ? nullptr : loaded_[detect.models[0].model];
    // Until the model is loaded, any size will do.
    offered.keywords.emplace_back("size", literal(write_param(model ? input_size(model) : Size{640, 640})));
  }
  const Term candidates = call(function, offered, boxes.site, boxes.site.step);
  boxes.arguments.emplace_back("in", reference_to(candidates, Integers::as_f64, boxes.site));
  return add(std::move(boxes));
}

}
