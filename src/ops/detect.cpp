// detect = run_detector, then a decoder that gives candidates in the input's pixels, then to_boxes.
#include <algorithm>
#include <charconv>
#include <unordered_set>

#include "core/fail.hpp"
#include "core/image_uses.hpp"
#include "core/node.hpp"
#include "ops/class_choice.hpp"
#include "ops/conversions.hpp"
#include "ops/decoder.hpp"
#include "ops/detr_export.hpp"
#include "ops/model_call.hpp"
#include "ops/model_ports.hpp"
#include "ops/model_view.hpp"
#include "ops/pacing.hpp"
#include "ops/quantization.hpp"
#include "ops/to_tensor.hpp"
#include "ops/ultralytics.hpp"
#include "skerry/ops/decoding.hpp"
#include "skerry/ops/time.hpp"

namespace skerry {
namespace {

/// The op "decode_NAME", and otherwise the op "NAME". Under either name, a user's op shadows a newer built-in decoder.
const Op& find_decoder(const std::string& name) {
  const std::vector<const Op*> ops = all_ops();
  for (const std::string& wanted : {decoder_op_name(name), name, "skerry:" + decoder_op_name(name), "skerry:" + name})
    for (const Op* op : ops)
      if (wanted.ends_with(op->name) && qualified_name(*op) == wanted) return *op;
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
  if (given && !find_decoder(params.text("decoder")).internal) return {};
  if (!ultralytics)
    return params.text("decoder") == "boxes" ? Ultralytics::decoder_params_without_metadata(model) : Params();
  const std::string fitting = ultralytics->decoder(outputs);
  if (given && (params.text("decoder") != fitting || ultralytics->task() != "detect"))
    refuse(
        "decoder '{}' would misread model '{}', whose metadata says it is an Ultralytics{} export for the task '{}'; "
        "leave 'decoder' out",
        params.text("decoder"), model.options.name, fitting == "boxes" ? " end-to-end" : "", ultralytics->task());
  params.set("decoder", fitting);
  return ultralytics->decoder_params(fitting);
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

/// The last run of a model that a value was computed from.
std::optional<Value> last_run(const Value& value) {
  std::unordered_set<const Node*> seen;
  const auto enter = [&](const Node& node) { return !node.is(Form::state_read) && seen.insert(&node).second; };
  std::optional<Value> run;
  for (const Value& source : in_order({&primitive(value), 1}, enter))
    if (source.node().is(Form::model)) run = source;
  return run;
}

/// The size of the model's input. For a model that is fed tensors only, the first that can be a picture has it.
ParamValue input_size(const Value& value, const std::optional<ModelView>& view) {
  if (view) return view->size;
  const std::optional<Value> run = last_run(value);
  if (!run) return {};
  for (const Value& input : run->node().inputs) {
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
std::vector<Value> gated(std::span<const Value> inputs, const Conversion& gate) {
  std::vector<Value> values(inputs.begin(), inputs.end());
  for (Value& input : values) {
    const Node& node = input.node();
    if (!node.is(Form::constant)) input = is_crop_each(node) ? rebuild(node, gated(node.inputs, gate)) : gate(input);
  }
  return values;
}

std::vector<Value> on_every(const Operation& operation, std::span<const Value> inputs) {
  const Params& params = operation.params;
  if (params["every"] == ParamValue("auto"))
    return gated(inputs, [due = detection_due(operation, inputs)](const Value& input) { return when(input, due); });
  const int period = params.integer("every");
  if (period == 1) return {inputs.begin(), inputs.end()};
  return gated(inputs, [&](const Value& input) { return every(input, period); });
}

Value call_detector(const Operation& operation, std::span<const Value> inputs, const FamilyInputs& family = {}) {
  return call_model(operation, on_every(operation, inputs), family);
}

/// The same two outputs serve families with other scores and other preprocessing.
void refuse_undescribed_detr(const ModelData& model) {
  if (std::ranges::count(model.info.outputs, "pred_boxes", &ModelPort::name) > 0 && !Ultralytics::of(model))
    refuse(
        "'decoder' is missing, and the outputs of model '{}' do not tell which DETR it is; give its 'input' keys and "
        "`decoder: detr` (softmax) or `detr_sigmoid`, or for the latter put its own config.json and "
        "preprocessor_config.json beside it",
        model.options.name);
}

/// A step that names a decoder, or feeds more than a picture, says itself how its model is used.
std::optional<DetrExport> recognised_detr(const Operation& operation, std::span<const Value> inputs) {
  const ModelData& model = *operation.params.model("model");
  const bool one_input = inputs.size() == (operation.find("regions") ? 2 : 1);
  return operation.params.has("decoder") || !one_input || Ultralytics::of(model) ? std::nullopt : DetrExport::of(model);
}

Value lower_run_detector(const Operation& operation, std::span<const Value> inputs) {
  return dequantized(*operation.params.model("model"), call_detector(operation, inputs));
}

/// With `every: auto`, boxes just under `score` show what is about to come or go. Averaged in, they would move the
/// rest.
ParamValue weak_score(const Params& params, bool paced) {
  constexpr double least_useful = 0.1;
  const double score = params.number("score");
  if (!paced || params.text("merge") != "best" || score <= least_useful) return {};
  return std::max(score / 2, least_useful);
}

/// `params` are those of `select_boxes`, but with `classes` as the user wrote them.
Value select_boxes(const Value& candidates, const std::optional<ModelView>& view, Params params, bool of_regions) {
  std::vector<Argument> arguments{candidates};
  if (view) arguments.insert(arguments.end(), {{"frame", view->frame}, {"place", view->place}});
  if (view && view->picture) arguments.emplace_back("picture", *view->picture);
  params.set("classes", class_numbers(*params.model("model"), params));
  const std::optional<Value> pace = pace_behind(candidates);
  Params wider = params;
  // The runners-up are followed too, since one of them may be the best on the next frame.
  constexpr double runners_up = 8;
  if (pace) wider.set("limit", std::min<double>(params.number("limit") + runners_up, std::numeric_limits<int>::max()));
  Value found =
      step("select_boxes", std::move(arguments), wider.set("weak_score", weak_score(params, pace.has_value())));
  if (of_regions) found = step("best_first", {found});
  return pace ? fill_gaps(*pace, found, params) : found;
}

std::optional<Value> lower_detect(const Operation& operation, std::span<const Value> inputs) {
  Params params = operation.params;
  const std::optional<DetrExport> detr = recognised_detr(operation, inputs);
  if (!detr && !params.has("decoder")) refuse_undescribed_detr(*params.model("model"));
  Value run = call_detector(operation, inputs, detr ? detr->inputs : FamilyInputs());
  if (detr) params.set("decoder", detr->decoder);
  Params offered = detr ? detr->decoder_params : settle_decoder(params, run.type());
  const Op& decoder = find_decoder(params.text("decoder"));
  // A plugin's decoder was written for the levels that Skerry 0.1 gave it.
  if (decoder.internal) run = dequantized(*params.model("model"), run);
  const std::optional<ModelView> view = trace_view(run);
  params.set("every", {}).set("size", input_size(run, view));
  if (const Param* default_iou = declared(decoder, "iou"); default_iou && !params.has("iou"))
    params.set("iou", default_iou->fallback);

  const ParamValue weak = weak_score(params, pace_behind(run).has_value());
  offered.set("size", params["size"]).set("score", weak.given() ? weak : params["score"]);
  return select_boxes(decode(decoder, view ? view->value : run, view, offered), view, params, run.type().is_list());
}

std::optional<Value> lower_to_boxes(const Operation& operation, std::span<const Value> inputs) {
  const Value& candidates = inputs[0];
  const std::optional<ModelView> view = trace_view(candidates);
  const std::optional<Value> run = last_run(candidates);
  if (!view && run && trace_view(*run))
    refuse("its input has lost its place in the frame; compute it from the model's outputs through tensors alone");
  Params params = operation.params;
  if (!params.has("model")) {
    if (!run) refuse("its input comes from no model; give it 'model', or use to_regions");
    params.set("model", view && view->model ? view->model : run->node().operation.params.model("model"));
  }
  params.set("size", input_size(candidates, view));
  return select_boxes(view ? view->value : candidates, view, params, candidates.type().is_list());
}

Type infer_select_boxes(const Operation& operation) {
  const Type& given = operation.inputs[0];
  const Type::Fields fields = given.kind() == Kind::record ? given.fields() : Type::Fields{{"boxes", given}};
  const auto allowed = [](const std::pair<std::string, Type>& field) {
    return field.second.kind() == Kind::tensor && candidate_shape(field.first, field.second.shape());
  };
  const Params& params = operation.params;
  if (!std::ranges::all_of(fields, allowed) || !std::ranges::count(fields, "boxes", &Type::Fields::value_type::first))
    refuse(
        "a decoder gives a tensor of Nx6, with rows of x1, y1, x2, y2, score and class, or a record of such 'boxes' "
        "with 'points' of NxKx2 or NxKx3, 'angles' of N, or 'mask_weights' of NxM and 'prototypes' of MxHxW, but {} "
        "gives {}",
        params.has("decoder") ? "'" + params.text("decoder") + "'" : "this one", to_string(given));
  if (std::ranges::count(fields, "angles", &Type::Fields::value_type::first) && params.text("merge") != "best")
    refuse("rotated boxes cannot be averaged; leave 'merge' out");
  return Type::list(Type::region());
}

Param every_param() {
  return {.name = "every",
          .kind = ParamKind::integer,
          .doc =
              "Runs on every Nth frame only, and is skipped on the others. `track` predicts the boxes between. With "
              "`auto`, Skerry chooses the frames, and gives boxes for all: `predicted` ones where it did not detect.",
          .fallback = 1,
          .choices = {"auto"},
          .min = 1};
}

std::vector<Param> detect_params(ParamKind classes) {
  return {
      model_param(),
      {.name = "decoder",
       .kind = ParamKind::text,
       .doc =
           "How to decode the outputs: ssd, yunet, blazeface, yolov5, yolov7, yolov8, yolox, detr, detr_sigmoid, "
           "rtdetr, boxes, or your own function or op. Exports of Ultralytics, RF-DETR, RT-DETR and D-FINE need none.",
       .optional = true},
      {.name = "score", .doc = "The confidence threshold: the minimum score to keep.", .fallback = 0.25},
      {.name = "iou",
       .doc = "The IoU threshold of non-maximum suppression (NMS). The default is the decoder's. Where that has "
              "none, there is no NMS, unless `agnostic` or `merge` asks for it, at 0.7.",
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
      {.name = "clip",
       .kind = ParamKind::flag,
       .doc =
           "Whether upright boxes are clipped to the frame, as they are by default. A crop that is made from a whole "
           "box stays centred on an object at the frame's edge.",
       .optional = true},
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
          params.push_back(every_param());
          return params;
        }(),
    .lower = lower_detect,
});

const Op& run_detector_op = define_shadowable_op({
    .name = "run_detector",
    .doc = "The first part of detect: runs a model, and gives its outputs as a decoder gets them. They keep their "
           "batch axis, also for each of `regions`.",
    .ports = {model_inputs_port(),
              [] {
                Port regions = model_regions_port();
                regions.entries = Entries::kept;
                return regions;
              }()},
    .params = {model_param(), every_param()},
    .lower = lower_run_detector,
});

std::vector<Param> to_boxes_params() {
  std::vector<Param> params = detect_params(ParamKind::texts);
  std::erase_if(params, [](const Param& param) { return param.name == "decoder"; });
  for (Param& param : params) {
    if (param.name == "iou")
      param.doc =
          "The IoU threshold of non-maximum suppression (NMS). Without it there is none, unless `agnostic` or "
          "`merge` asks for it, at 0.7.";
    if (param.name != "model") continue;
    param.doc = "The model whose labels name the classes. The default is the one that `in` was computed from.";
    param.optional = true;
  }
  return params;
}

const Op& to_boxes_op = define_shadowable_op({
    .name = "to_boxes",
    .doc = "The last part of detect: thresholds a decoder's candidates, applies non-maximum suppression, and gives "
           "regions in the frame's pixels, highest score first.",
    .ports = {{.doc = "Rows of x1, y1, x2, y2, score and class in the pixels of the model's input, computed from its "
                      "outputs; or a record of such `boxes` with `points`, `angles`, or `mask_weights` and "
                      "`prototypes`."}},
    .params = to_boxes_params(),
    .lower = lower_to_boxes,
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
          params.push_back({.name = "weak_score", .doc = "Also gives the boxes from this score.", .optional = true});
          return params;
        }(),
    .infer = infer_select_boxes,
    .internal = true,
});

[[maybe_unused]] const bool frame_gives_size = add_size_port(select_boxes_op, "frame");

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
               {"every", options.every == DetectOptions::automatic ? ParamValue("auto") : options.every},
               {"clip", options.clip}});
}

Value detail::to_boxes(const Value& candidates, const BoxesOptions& options) {
  return step("skerry:to_boxes", {candidates},
              {{"model", options.model ? ParamValue(options.model) : ParamValue()},
               {"score", options.score},
               {"iou", options.iou},
               {"merge", options.merge},
               {"classes", class_choice(options.classes, options.labels)},
               {"agnostic", options.agnostic},
               {"limit", options.limit},
               {"clip", options.clip}});
}

}
