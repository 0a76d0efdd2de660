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

const Op& outlook_op = define_shadowable_op({
    .name = "outlook",
    .doc = "Whether a picture of the same kind follows this one, as far as that can be known without waiting.",
    .infer = [](const Operation&) { return flag(); },
    .stateful = true,
    .internal = true,
    .timing = [](const Params&) { return Timing{.lookahead = 1}; },
});

const Op& pace_op = define_shadowable_op({
    .name = "pace",
    .doc = "Says whether a detection is `due`, and otherwise gives the last one's boxes as `followed` to this frame.",
    .ports = {{.doc = "The frame."},
              {.name = "outlook"},
              {.name = "found", .doc = "What was detected on the frame before.", .whole = true}},
    .infer = [](const Operation&) { return Type::record({{"due", flag()}, {"followed", regions()}}); },
    .stateful = true,
    .internal = true,
});

const Op& fill_gaps_op = define_shadowable_op({
    .name = "fill_gaps",
    .doc = "The detector's regions, or between two detections those that are worked out from both.",
    .ports = {{.doc = "The detector's regions.", .whole = true},
              {.name = "followed", .doc = "What serves where no later detection can be seen.", .whole = true},
              {.name = "frame"}},
    .params = {{.name = "score", .doc = "The least that is kept."}},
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

}

Value detection_due(std::span<const Value> inputs) {
  const Value frame = as_8_bit(frame_among(inputs));
  if (frame.type().dtype() != DType::u8)
    refuse("`every: auto` follows the boxes through an 8-bit picture; `cast` this one to u8, or give a number");
  const Value found = step("skerry:state_read", {{"next", input("previous", regions())}});
  const Value pace = step("skerry:pace", {frame, {"outlook", step("skerry:outlook", {frame})}, {"found", found}});
  return pace["due"];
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

Value fill_gaps(const Value& pace, const Value& found, double score) {
  const std::vector<Value>& inputs = pace.node().inputs;
  const Value written = step("skerry:state_write", {found, {"read", inputs.back()}});
  return step("skerry:fill_gaps", {written, {"followed", pace["followed"]}, {"frame", inputs.front()}},
              {{"score", score}});
}

}
