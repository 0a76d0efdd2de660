// Ops that give a value from another frame than the present one.
#include "skerry/ops/time.hpp"

#include "core/back_edges.hpp"
#include "core/limits.hpp"
#include "core/type_rules.hpp"
#include "ops/alternatives.hpp"
#include "ops/conversions.hpp"
#include "ops/tensors/shapes.hpp"

namespace skerry {
namespace {

constexpr int longest_window = 100'000;

Port any_value() { return {.doc = "Any value.", .whole = true, .entries = Entries::forwarded}; }

Port initial_port() {
  return {
      .name = "initial",
      .doc = "What the first frame gets: a step, a number that fills a tensor or a picture, or `[]` for no regions.",
      .min = 0,
      .whole = true,
      .entries = Entries::forwarded};
}

Type same_type(const Operation& operation) { return operation.inputs[0]; }

Type infer_hold(const Operation& operation) {
  const Type& value = operation.inputs[0];
  if (operation.inputs.size() == 1) return value;
  if (!operation.find("tracks")) refuse("'regions' goes with 'tracks'; give it all the tracks too");
  for (std::size_t index = 1; index < operation.inputs.size(); ++index)
    if (const Type& given = operation.inputs[index]; given.known() && given.kind() != Kind::region)
      refuse("'{}' takes regions from track", operation.ports[index]);
  if (!value.known()) return value;
  return operation.inputs.back().is_list() ? Type::list(value) : value.entry();
}

void check_initial(const Type& wanted, const Type& initial) {
  if (!wanted.admits(initial) && !can_fill(wanted, initial))
    refuse("'initial' is {}, and the value {}; give it one of that type", to_string(initial), to_string(wanted));
}

std::optional<Value> lower_previous(const Operation& operation, std::span<const Value> inputs) {
  if (inputs.size() == 1) return std::nullopt;
  const Type& initial = inputs[1].type();
  const bool as_it_is = initial.kind() == Kind::image && initial.format() == inputs[0].type().format();
  const Value value = as_it_is ? inputs[0] : as_packed(inputs[0]);
  return converted(
      operation, inputs, [&](const Value&) { return Value(value); },
      [&](const Value& first) { return as_alternative_to(value.type(), first); });
}

Type infer_previous(const Operation& operation) {
  if (operation.inputs.size() > 1) check_initial(operation.inputs[0], operation.inputs[1]);
  return operation.inputs[0].known() ? operation.inputs[0] : operation.inputs.back();
}

/// The compiler gives the cycle's type as a stand-in at `next`. The node that runs has that type, and no such input.
std::optional<Value> lower_state_read(const Operation& operation, std::span<const Value> inputs) {
  const auto node = std::make_shared<Node>();
  node->type = inputs[0].type();
  node->operation = {.op = operation.op, .output = node->type};
  for (std::size_t index = 1; index < inputs.size(); ++index) {
    const bool initial = operation.ports[index] == "initial";
    const Value input = primitive(initial ? as_alternative_to(node->type, inputs[index]) : inputs[index]);
    if (initial) check_initial(node->type, input.type());
    if (initial && !node->type.admits(input.type()) && node->type.bytes() < 0 && !operation.find("like"))
      refuse("a number cannot be its 'initial', since nothing shows the size of {}; give a step",
             to_string(node->type));
    node->inputs.push_back(input);
    node->operation.ports.push_back(operation.ports[index]);
    node->operation.inputs.push_back(input.type());
  }
  return Value(node);
}

Type infer_window(const Operation& operation) {
  const Type& value = operation.inputs[0];
  const bool by_track = operation.inputs.size() > 1;
  if (value.kind() != Kind::tensor && value.kind() != Kind::image) refuse("it stacks tensors or pictures");
  if (value.is_list() && !by_track) refuse("the entries of a list change from frame to frame; give their 'tracks' too");
  if (by_track && (operation.inputs[1].kind() != Kind::region || operation.inputs[1].is_list() != value.is_list()))
    refuse("'tracks' takes regions from track, and 'in' an entry for each of them");

  const Shape entry = tensors::array_shape(value);
  if (entry.size() == Shape::max_rank) refuse("a tensor has at most {} axes", Shape::max_rank);
  const int size = operation.params.integer("size");
  if (value.entry().bytes() > static_cast<std::int64_t>(max_value_bytes / size))
    refuse("{} of them are over the limit of {} GiB; take fewer, or smaller ones", size, max_value_bytes >> 30);
  Shape shape{size};
  for (const std::int64_t length : entry) shape.push_back(length);
  const Type stacked = Type::tensor(value.dtype(), shape);
  return value.is_list() ? Type::list(stacked) : stacked;
}

void define_cycle_ends() {
  define_shadowable_op({
      .name = "state_read",
      .doc = "What the write of this cycle stored on the last frame.",
      .ports = {{.name = "next", .doc = "A value of the cycle's type.", .min = 0, .whole = true},
                initial_port(),
                {.name = "frame",
                 .doc = "The cycle starts again when this picture's size changes.",
                 .min = 0,
                 .whole = true},
                {.name = "like",
                 .doc = "A picture of the size that a number at `initial` is to fill.",
                 .min = 0,
                 .whole = true}},
      .infer = [](const Operation& operation) { return operation.output; },
      .lower = lower_state_read,
      .stateful = true,
      .sized_by_data = true,
      .internal = true,
      .form = Form::state_read,
  });
  define_shadowable_op({
      .name = "state_write",
      .doc = "Stores a value for the next frame's read, and hands it on.",
      .ports = {any_value(), {.name = "read", .doc = "The other end of the cycle.", .whole = true}},
      .infer = same_type,
      .stateful = true,
      .internal = true,
      .form = Form::state_write,
  });
}

[[maybe_unused]] const bool defined = [] {
  define_op({
      .name = "every",
      .doc = "Its input on each Nth frame, from the first. On the frames between, it is skipped, as are the steps that "
             "read it.",
      .ports = {any_value()},
      .params = {{.name = "n", .kind = ParamKind::integer, .doc = "The period, in frames.", .min = 1}},
      .infer = same_type,
      .may_skip = true,
      .timing = [](const Params& params) { return Timing{.period = params.integer("n")}; },
  });
  define_op({
      .name = "hold",
      .doc = "Its input or, where that was skipped, what it last was. With `tracks`, each track's newest entry of it, "
             "or an empty entry. A region that is held moves with its track, which is its `parent`.",
      .ports = {any_value(),
                {.name = "regions",
                 .doc = "The tracks that `in` was computed on, if not on all: one for each entry, or those in which "
                        "its regions were found. Of several regions in one track, the first is held.",
                 .min = 0,
                 .whole = true},
                {.name = "tracks", .doc = "Regions from track.", .min = 0, .whole = true}},
      .infer = infer_hold,
      .stateful = true,
  });
  define_op({
      .name = "previous",
      .doc = "Its input as it was on the last frame that had it, and skipped where its input is. The first value, and "
             "the first of a new size, get `initial` or else themselves. It may close a cycle. There it is exactly the "
             "last frame's value, and is "
             "skipped if that was, or on a first frame without `initial`.",
      .ports = {any_value(), initial_port()},
      .infer = infer_previous,
      .lower = lower_previous,
      .stateful = true,
      .form = Form::feedback,
  });
  define_op({
      .name = "latest",
      .doc = "The newest result of a slow branch, without waiting for it; skipped until there is one. The steps that "
             "nothing but this reads take a frame only when they are free.",
      .ports = {any_value()},
      .infer = same_type,
      .stateful = true,
      .timing = [](const Params&) { return Timing{.asynchronous = true}; },
  });
  define_shadowable_op({
      .name = "upcoming",
      .doc = "On a file, its input as it will be some frames later, or on the last frame if the file ends before. A "
             "live source gives the present frame's.",
      .ports = {any_value()},
      .params = {{.name = "frames",
                  .kind = ParamKind::integer,
                  .doc = "How far to look ahead. That many more frames are in memory.",
                  .fallback = 1,
                  .min = 1,
                  .max = max_lookahead}},
      .infer = same_type,
      .timing = [](const Params& params) { return Timing{.lookahead = params.integer("frames")}; },
  });
  define_shadowable_op({
      .name = "window",
      .doc =
          "A sliding window: the last values that were not skipped, oldest first, stacked along a new first axis. It "
          "is skipped until there are enough, and starts again when their size changes.",
      .ports = {{.doc = "A tensor or a picture, or with `tracks` a list of them.", .whole = true},
                {.name = "tracks",
                 .doc = "Regions from track, one for each entry. Each id has a window of its own.",
                 .min = 0,
                 .whole = true,
                 .entries = Entries::kept}},
      .params =
          {{.name = "size", .kind = ParamKind::integer, .doc = "How many values.", .min = 1, .max = longest_window}},
      .infer = infer_window,
      .lower = [](const Operation& operation,
                  std::span<const Value> inputs) { return converted(operation, inputs, as_packed); },
      .stateful = true,
      .sized_by_data = true,
  });
  define_cycle_ends();
  return true;
}();

}

Value every(Value value, int n) { return step("every", {std::move(value)}, {{"n", n}}); }
Value hold(Value value) { return step("hold", {std::move(value)}); }
Value previous(Value value) { return step("previous", {std::move(value)}); }
Value previous(Value value, Value initial) {
  return step("previous", {std::move(value), {"initial", std::move(initial)}});
}
Value latest(Value value) { return step("latest", {std::move(value)}); }

Value detail::feedback(std::optional<Value> initial) {
  std::vector<Argument> arguments;
  if (initial) arguments.emplace_back("initial", *initial);
  return open_cycle(find_op("previous"), std::move(arguments));
}

void detail::close_cycle(const Value& previous, const Value& next) { BackEdges::close(previous, next); }

}
