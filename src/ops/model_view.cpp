// A view starts where pixels are sampled, and is carried forward through each op by that op's traits. Take
//
//   raw:   {op: infer_each, in: frame, regions: faces}    lowers to to_tensor, run_model and drop_batch
//   first: {op: pick, in: raw}
//   marks: {op: to_points, in: first}
//
// 1. The path back from `first` ends at `to_tensor`. There the view is the frame, `faces`, and a list of places.
// 2. `run_model` and `drop_batch` run once for each entry, so entry i of `raw` still belongs to entry i of the view.
// 3. `pick` forwards one of its entries. Skerry need not know which: it applies the same op to records of
//    {value, frame, region, place}, and reads the fields of the result. The same serves `hold`, whose value is from an
//    earlier frame, and any plugin's op with an `Entries::forwarded` port.
//
// If `to_tensor` reads crops, an earlier path leads from `crop_each` to it, which crop_view.cpp follows.
#include "ops/model_view.hpp"

#include <unordered_map>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/crop_view.hpp"
#include "ops/sampling.hpp"
#include "ops/to_tensor.hpp"
#include "ops/view_path.hpp"

namespace skerry {
namespace {

const Op& blank_input_op = define_shadowable_op({
    .name = "blank_input",
    .doc = "An image that has the size of to_tensor's tensor, and pixels that nothing reads.",
    .params = to_tensor_params(),
    .infer =
        [](const Operation& operation) {
          const Type& picture = operation.inputs[0];
          return Type::image(PixelFormat::of(Color::gray),
                             Sampling(operation.params).size_for({picture.size(), picture.pixel_aspect()}, nullptr));
        },
    .internal = true,
    .geometry = Geometry::moved,
});

/// An image of the size of the model's input, if no `size` gives that.
std::optional<Value> input_sized(const Value& picture, const Params& params) {
  if (params.has("size")) return std::nullopt;
  return Sizing(params).resizes() ? step("skerry:blank_input", {picture}, params) : picture;
}

ModelView view_at_sampling(const PathLink& link) {
  const Node& node = link.value.node();
  const Params& params = node.operation.params;
  const std::optional<Value> region = node.inputs.size() > 1 ? std::optional(node.inputs[1]) : std::nullopt;
  const std::optional<ModelView> crops = region ? std::nullopt : trace_crops(node.inputs[0]);
  const Value picture = crops ? crops->value : node.inputs[0];

  std::vector<Argument> arguments{picture};
  if (region) arguments.emplace_back("region", *region);
  const Value place = step("locate", std::move(arguments), params);
  return {.value = on_carried_value(link, picture),
          .frame = crops ? crops->frame : picture,
          .region = crops ? crops->region : region,
          .place = crops ? step("locate_within", {place, {"crop", picture}, {"region", crops->place}}) : place,
          .size = params["size"],
          .picture = input_sized(picture, params),
          .layout = params.has("layout") ? params.text("layout") : "nchw",
          .asynchronous = crops && crops->asynchronous};
}

[[noreturn]] void refuse_lost_entries(const Node& node) {
  refuse(
      "after {}, it is not known which region each result belongs to; put that step after this one or, if the op is "
      "yours, set its port's `entries`",
      title_of(node));
}

/// Follows a list through ops that take it whole and do not say what becomes of its entries, such as Python functions
/// and `join_batch`. Once there is a list again, it must have the same entries, which is checked on each frame.
class OpaqueStretch {
 public:
  void pass(const PathLink& link, ModelView& view) {
    const Node& node = link.value.node();
    const Value& input = node.inputs[link.input];
    const Port& port = port_of(node.operation, link.input);
    if (!view.place.type().is_list()) return;
    if (!port.whole && input.type().is_list() && node.operation.output.is_list()) refuse_lost_entries(node);
    if (port.whole && port.entries == Entries::unrelated) {
      if (node.operation.op->stateful || timing_of(node.operation).lookahead > 0) refuse_lost_entries(node);
      if (!first_) first_ = link;
    }
    if (!first_ || !node.type.is_list()) return;

    const Node& first = first_->value.node();
    for_each_part(view, [&](const std::string&, Value& part) {
      if (!part.type().is_list()) return;
      part = step("skerry:check_entries", {part, {"before", first.inputs[first_->input]}, {"after", link.value}},
                  {{"culprit", title_of(first)}});
    });
    first_.reset();
  }

  void expect_ended() const {
    if (first_) refuse_lost_entries(first_->value.node());
  }

 private:
  std::optional<PathLink> first_;
};

const Op& check_entries_op = define_shadowable_op({
    .name = "check_entries",
    .doc = "Its input. It fails if an op between `before` and `after` has added, dropped or reordered entries.",
    .ports = {{.whole = true, .entries = Entries::kept},
              {.name = "before", .whole = true},
              {.name = "after", .whole = true}},
    .params = {{.name = "culprit", .kind = ParamKind::text, .doc = "That op, for the message."}},
    .infer = [](const Operation& operation) { return operation.inputs[0]; },
    .internal = true,
});

}

std::optional<ModelView> trace_view(const Value& output) {
  const PathRules rules{
      .follows = [](const Type& type) { return type.kind() == Kind::tensor || type.kind() == Kind::record; },
      .starts_at = is_to_tensor,
      .passes = [](const Node&, std::size_t) { return true; },
  };
  const Value& end = primitive(output);
  Views views;
  std::unordered_map<const Node*, OpaqueStretch> stretches;
  for (const PathLink& link : find_path(end, rules)) {
    const Node& node = link.value.node();
    if (link.role == PathLink::Role::start) {
      views.emplace(&node, view_at_sampling(link));
    } else if (link.role == PathLink::Role::forwarding) {
      for (const Value& input : node.inputs) stretches[&input.node()].expect_ended();
      views.emplace(&node, forward_view(node, views));
    } else {
      const Node* input = &node.inputs[link.input].node();
      ModelView view = views.at(input);
      view.value = on_carried_value(link, view.value);
      if (node.is(Form::model)) {
        view.model = node.operation.params.model("model");
        prefer_original(view, link.value);
      }
      OpaqueStretch stretch = stretches[input];
      stretch.pass(link, view);
      stretches.insert_or_assign(&node, std::move(stretch));
      views.emplace(&node, std::move(view));
    }
  }
  stretches[&end.node()].expect_ended();
  return views.empty() ? std::nullopt : std::optional(views.at(&end.node()));
}

Param view_size_param() {
  return {.name = "size",
          .kind = ParamKind::size,
          .doc = "The size of the model's input, if it is fixed.",
          .optional = true,
          .min = 1};
}

Port view_picture_port() {
  return {.name = "picture", .doc = "Without `size`: an image of the size of the model's input.", .min = 0};
}

Size view_size(const Operation& operation, std::span<const Data> inputs) {
  if (operation.params.has("size")) return operation.params.size("size");
  const std::optional<std::size_t> picture = operation.find("picture");
  if (!picture) refuse("the size of the model's input is not known; feed the model an image");
  return inputs.empty() ? operation.inputs[*picture].size() : inputs[*picture].image().size();
}

}
