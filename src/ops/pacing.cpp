#include "ops/pacing.hpp"

#include <unordered_set>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/to_tensor.hpp"

namespace skerry {
namespace {

Type regions() { return Type::list(Type::region()); }
Type flag() { return Type::tensor(DType::i32, {}); }
Port regions_port() { return {.name = "regions", .doc = "What the detector searches.", .min = 0, .whole = true}; }

const Op& outlook_op = define_shadowable_op({
    .name = "outlook",
    .doc = "Whether a picture of the same kind follows this one, as far as that can be known without waiting.",
    .ports = {{.whole = true}},
    .infer = [](const Operation&) { return flag(); },
    .stateful = true,
    .internal = true,
    .timing = [](const Params&) { return Timing{.lookahead = 1}; },
});

const Op& pace_op = define_shadowable_op({
    .name = "pace",
    .doc = "Says whether a detection is `due`, and otherwise gives the last one's boxes as `followed` to this frame.",
    .ports = {{.doc = "The frame.", .whole = true},
              {.name = "outlook"},
              {.name = "found", .doc = "What was detected on the frame before.", .whole = true},
              regions_port()},
    .infer = [](const Operation&) { return Type::record({{"due", flag()}, {"followed", regions()}}); },
    .stateful = true,
    .internal = true,
});

const Op& fill_gaps_op = define_shadowable_op({
    .name = "fill_gaps",
    .doc = "The detector's regions, or between two detections those that are worked out from both.",
    .ports = {{.doc = "The detector's regions.", .whole = true},
              {.name = "followed", .doc = "What serves where no later detection can be seen.", .whole = true},
              {.name = "frame"},
              regions_port()},
    .params = {{.name = "score", .doc = "The least that is kept."},
               {.name = "limit", .kind = ParamKind::integer, .doc = "The most that are kept."}},
    .infer = [](const Operation&) { return regions(); },
    .stateful = true,
    .internal = true,
    .timing = [](const Params&) { return Timing{.lookahead = longest_gap_frames}; },
});

/// The picture in whose pixels the detector's boxes are.
Value frame_among(std::span<const Value> inputs) {
  for (Value input : inputs) {
    while (is_crop_each(input.node())) input = Value(input.node().inputs[0]);
    if (input.type().kind() == Kind::image && !input.type().is_list()) return input;
  }
  refuse("`every: auto` follows the boxes through a picture, and 'in' has none; give it the frame, or give a number");
}

/// The list that the boxes' `parent` counts in, if they have one.
std::optional<Value> regions_among(const Operation& operation, std::span<const Value> inputs) {
  if (const std::optional<std::size_t> index = operation.find("regions")) return as_regions(inputs[*index]);
  for (const Value& input : inputs)
    if (is_crop_each(input.node())) return input.node().inputs[1];
  return std::nullopt;
}

}

Value detection_due(const Operation& operation, std::span<const Value> inputs) {
  const Value frame = as_8_bit(frame_among(inputs));
  if (frame.type().dtype() != DType::u8)
    refuse("`every: auto` follows the boxes through an 8-bit picture; `cast` this one to u8, or give a number");
  const Value found = step("skerry:state_read", {{"next", input("previous", regions())}});
  std::vector<Argument> arguments{frame, {"outlook", step("skerry:outlook", {frame})}, {"found", found}};
  if (const std::optional<Value> regions = regions_among(operation, inputs))
    arguments.emplace_back("regions", *regions);
  return step("skerry:pace", std::move(arguments))["due"];
}

std::optional<Value> pace_behind(const Value& candidates) {
  std::unordered_set<const Node*> seen;
  const auto enter = [&](const Node& node) {
    return node.operation.op != &fill_gaps_op && !node.is(Form::state_read) && seen.insert(&node).second;
  };
  std::optional<Value> pace;
  for (const Value& source : in_order({&primitive(candidates), 1}, enter))
    if (source.node().operation.op == &pace_op) pace = source;
  return pace;
}

Value fill_gaps(const Value& pace, const Value& found, const Params& params) {
  const Node& node = pace.node();
  const Value written = step("skerry:state_write", {found, {"read", node.inputs[2]}});
  std::vector<Argument> arguments{written, {"followed", pace["followed"]}, {"frame", node.inputs[0]}};
  if (node.operation.find("regions")) arguments.emplace_back("regions", node.inputs.back());
  return step("skerry:fill_gaps", std::move(arguments), {{"score", params["score"]}, {"limit", params["limit"]}});
}

}
