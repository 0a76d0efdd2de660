// detect = run_model, then a decoder that gives candidates in the input's pixels, then select_boxes.
#include <algorithm>
#include <charconv>
#include <map>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/class_choice.hpp"
#include "ops/decoder.hpp"
#include "ops/model_call.hpp"
#include "ops/model_ports.hpp"
#include "ops/model_view.hpp"
#include "ops/to_tensor.hpp"
#include "ops/ultralytics.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/ops/time.hpp"

namespace skerry {
namespace {

/// The op "decode_NAME", built in or the user's, and otherwise the op "NAME".
const Op& find_decoder(const std::string& name) {
  const std::vector<const Op*> ops = all_ops();
  for (const std::string& wanted : {decoder_op_name(name), name})
    if (const auto found = std::ranges::find(ops, wanted, &Op::name); found != ops.end()) return **found;
  std::vector<std::string> known;
  for (const Decoder& decoder : builtin_decoders()) known.push_back(decoder.name);
  refuse("there is no decoder '{}'; {}", name, suggestion(name, known));
}

/// Fills in `decoder` from the model's metadata, or checks it against that. Gives what else the decoder must be told.
Params settle_decoder(Params& params, const Type& outputs) {
  const ModelData& model = *params.model("model");
  const std::optional<Ultralytics> ultralytics = Ultralytics::of(model);
  const bool given = params.has("decoder");
  if (!ultralytics && !given)
    refuse("'decoder' is missing, and model '{}' does not say what it is; `skerry inspect` shows the decoders that fit",
           model.options.name);
  if (!ultralytics || (given && !find_decoder(params.text("decoder")).internal)) return {};
  const std::string fitting = ultralytics->decoder(outputs);
  if (given && (params.text("decoder") != fitting || ultralytics->task() != "detect"))
    refuse(
        "decoder '{}' would misread model '{}', whose metadata says it is an Ultralytics{} export for the task '{}'; "
        "leave 'decoder' out",
        params.text("decoder"), model.options.name, fitting == "boxes" ? " end-to-end" : "", ultralytics->task());
  params.set("decoder", fitting);
  return ultralytics->decoder_params();
}

const Param* declared(const Op& op, std::string_view name) {
  const auto found = std::ranges::find(op.params, name, &Param::name);
  return found == op.params.end() ? nullptr : &*found;
}

/// A decoder gets what it declares, so that the simplest is an op of one port and no parameters.
Value decode(const Op& decoder, const Value& outputs, const std::optional<ModelView>& view, const Params& offered) {
  std::vector<Argument> arguments{outputs};
  if (view && view->picture && std::ranges::count(decoder.ports, "picture", &Port::name))
    arguments.emplace_back("picture", *view->picture);
  Params params;
  for (const auto& [name, value] : offered)
    if (declared(decoder, name)) params.set(name, value);
  return step(qualified_name(decoder), std::move(arguments), params);
}

/// For a model that is fed tensors only, the first that can be a picture stands for the frame.
ParamValue size_of_tensor_input(const Value& run) {
  for (const Value& input : run.node().inputs) {
    const Shape& shape = input.type().shape();
    const Size size = picture_axes(shape, {}).size;
    if (shape.size() > 2 && size.known()) return size;
  }
  return {};
}

ParamValue class_numbers(const ModelData& model, const Params& params) {
  if (!params.has("classes")) return {};
  const std::vector<std::string>& labels = model.options.labels;
  std::vector<double> numbers;
  for (const std::string& name : params.texts("classes")) {
    int number = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    if (error == std::errc() && end == name.data() + name.size()) {
      numbers.push_back(number);
      continue;
    }
    if (labels.empty())
      refuse("class '{}' is no number, and model '{}' has no labels; give it 'labels'", name, model.options.name);
    if (!std::ranges::count(labels, name))
      refuse("model '{}' has no class '{}'; {}", model.options.name, name, suggestion(name, labels));
    for (std::size_t i = 0; i < labels.size(); ++i)
      if (labels[i] == name) numbers.push_back(static_cast<double>(i));
  }
  return numbers;
}

/// A list of crops stays a `crop_each`, so that they are still sampled at the model's size.
std::vector<Value> on_every(int n, std::span<const Value> inputs) {
  std::vector<Value> gated(inputs.begin(), inputs.end());
  for (Value& input : gated) {
    const Node& node = input.node();
    if (n > 1 && !node.is(Form::constant))
      input = is_crop_each(node) ? rebuild(node, on_every(n, node.inputs)) : every(input, n);
  }
  return gated;
}

std::optional<Value> lower_detect(const Operation& operation, std::span<const Value> inputs) {
  Params params = operation.params;
  const Value run = call_model(operation, on_every(params.integer("every"), inputs));
  Params offered = settle_decoder(params, run.type());
  const Op& decoder = find_decoder(params.text("decoder"));
  params.set("every", {});
  const std::optional<ModelView> view = trace_view(run);
  const ParamValue size = view ? view->size : size_of_tensor_input(run);
  if (const Param* default_iou = declared(decoder, "iou"); default_iou && !params.has("iou"))
    params.set("iou", default_iou->fallback);

  offered.set("size", size).set("score", params["score"]);
  std::vector<Argument> arguments{decode(decoder, view ? view->value : run, view, offered)};
  if (view) arguments.insert(arguments.end(), {{"frame", view->frame}, {"place", view->place}});
  if (view && view->picture) arguments.emplace_back("picture", *view->picture);
  params.set("classes", class_numbers(*params.model("model"), params)).set("size", size);
  Value found = step("select_boxes", std::move(arguments), params);
  return run.type().is_list() ? step("best_first", {found}) : found;
}

bool fits(const Type& type, std::size_t rank, std::int64_t fewest, std::int64_t most) {
  if (type.kind() != Kind::tensor || type.shape().size() != rank) return false;
  const std::int64_t last = type.shape()[rank - 1];
  return last == any_size || (last >= fewest && last <= most);
}

Type infer_select_boxes(const Operation& operation) {
  const Type& given = operation.inputs[0];
  const Type::Fields fields = given.kind() == Kind::record ? given.fields() : Type::Fields{{"boxes", given}};
  const auto allowed = [](const std::pair<std::string, Type>& field) {
    const auto& [name, type] = field;
    if (name == "boxes") return fits(type, 2, 6, 6);
    if (name == "points") return fits(type, 3, 2, 3);
    static const std::map<std::string, std::size_t> ranks{{"angles", 1}, {"mask_weights", 2}, {"prototypes", 3}};
    return ranks.contains(name) && type.kind() == Kind::tensor && type.shape().size() == ranks.at(name);
  };
  if (!std::ranges::all_of(fields, allowed) || !std::ranges::count(fields, "boxes", &Type::Fields::value_type::first))
    refuse(
        "a decoder gives a tensor of Nx6, or a record of such 'boxes' and 'points' of NxKx2 or NxKx3, but '{}' gives "
        "{}",
        operation.params.text("decoder"), to_string(given));
  if (std::ranges::count(fields, "angles", &Type::Fields::value_type::first) &&
      operation.params.text("merge") != "best")
    refuse("rotated boxes cannot be averaged; leave 'merge' out");
  return Type::list(Type::region());
}

std::vector<Param> detect_params(ParamKind classes) {
  return {
      model_param(),
      {.name = "decoder",
       .kind = ParamKind::text,
       .doc = "How to decode the outputs: ssd, yunet, blazeface, yolov5, yolov8, yolox, detr, boxes, or your own op. "
              "An Ultralytics export needs none.",
       .optional = true},
      {.name = "score", .doc = "The confidence threshold: the minimum score to keep.", .fallback = 0.25},
      {.name = "iou",
       .doc = "The IoU threshold of non-maximum suppression (NMS). The default is the decoder's.",
       .optional = true,
       .min = 0,
       .max = 1},
      {.name = "merge",
       .kind = ParamKind::text,
       .doc = "`best` is plain NMS. `weighted` averages each box with those that it suppresses, weighted by score.",
       .fallback = "best",
       .choices = {"best", "weighted"}},
      {.name = "classes", .kind = classes, .doc = "Keeps only these classes, by index or label.", .optional = true},
      {.name = "agnostic",
       .kind = ParamKind::flag,
       .doc = "Class-agnostic NMS: boxes of different classes suppress each other too.",
       .fallback = false},
      {.name = "limit",
       .kind = ParamKind::integer,
       .doc = "The maximum number of detections for a frame, or for each of `regions`.",
       .fallback = 300,
       .min = 1},
  };
}

const Op& detect_op = define_op({
    .name = "detect",
    .doc = "Runs an object detector, with decoding and non-maximum suppression. Gives regions in the frame's pixels, "
           "highest score first.",
    .ports = {model_inputs_port(), model_regions_port()},
    .params =
        [] {
          std::vector<Param> params = detect_params(ParamKind::texts);
          params.push_back(
              {.name = "every",
               .kind = ParamKind::integer,
               .doc = "Runs on every Nth frame only, and is skipped on the others. `track` predicts the boxes between.",
               .fallback = 1,
               .min = 1});
          return params;
        }(),
    .lower = lower_detect,
});

const Op& select_boxes_op = define_op({
    .name = "select_boxes",
    .doc = "Applies non-maximum suppression to a decoder's candidates, and maps the rest to the frame.",
    .ports = {{.doc = "The candidates."},
              {.name = "frame", .doc = "Boxes are clipped to it.", .min = 0},
              {.name = "place", .doc = "Where the model's input lies in the frame.", .min = 0},
              view_picture_port()},
    .params =
        [] {
          std::vector<Param> params = detect_params(ParamKind::integers);
          params.push_back(view_size_param());
          return params;
        }(),
    .infer = infer_select_boxes,
    .internal = true,
});

const Op& best_first_op = define_op({
    .name = "best_first",
    .doc = "Sorts what was found in several regions by score.",
    .ports = {{.whole = true}},
    .infer = [](const Operation& operation) { return operation.inputs[0]; },
    .internal = true,
});

}

Value detect(const Model& model, const ModelInputs& in, const DetectOptions& options) {
  std::vector<Argument> arguments = in.arguments();
  if (options.regions) arguments.emplace_back("regions", *options.regions);
  return step("detect", std::move(arguments),
              {{"model", model},
               {"decoder", options.decoder.empty() ? ParamValue() : options.decoder},
               {"score", options.score},
               {"iou", options.iou},
               {"merge", options.merge},
               {"classes", class_choice(options.classes, options.labels)},
               {"agnostic", options.agnostic},
               {"limit", options.limit},
               {"every", options.every}});
}

}
