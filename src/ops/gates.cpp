// Ops that skip a value, fill in for a skipped one, count what there is to decide by, or time a condition.
#include <algorithm>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "core/node.hpp"
#include "core/type_rules.hpp"
#include "ops/alternatives.hpp"
#include "ops/conversions.hpp"

namespace skerry {
namespace {

void check_condition(const Operation& operation, std::size_t index) {
  const Type& condition = operation.inputs[index];
  const auto several = [](std::int64_t length) { return length > 1; };
  const bool many = condition.kind() == Kind::image || std::ranges::any_of(condition.shape(), several);
  if (condition.kind() == Kind::record && !condition.is_list())
    refuse("'{}' takes one number or a list; pick one of these outputs as STEP.NAME", operation.ports[index]);
  if (many && !condition.is_list())
    refuse(
        "'{}' takes one number or a list; reduce it to one first, with reduce_max, say, and twice for a colour "
        "picture, since that gives a number for each channel",
        operation.ports[index]);
}

Type infer_when(const Operation& operation) {
  if (operation.inputs.size() == 1) refuse("it has no condition; give it 'if' or 'unless'");
  for (std::size_t index = 1; index < operation.inputs.size(); ++index) check_condition(operation, index);
  return operation.inputs[0];
}

Type infer_stretches(const Operation& operation) {
  check_condition(operation, 0);
  const Type time = Type::tensor(DType::f64, {});
  return Type::list(Type::record({{"start", time}, {"end", time}}));
}

/// The input whose type the others are converted to: the first that is neither plain numbers nor a video frame's
/// planes.
const Type& leading_type(std::span<const Value> inputs) {
  const auto rank = [](const Value& value) {
    if (!value.type().known()) return 3;
    if (value.node().is(Form::constant)) return 2;
    return value.type().kind() == Kind::image && value.type().format().planar() ? 1 : 0;
  };
  return std::ranges::min_element(inputs, {}, rank)->type();
}

std::optional<Value> lower_coalesce(const Operation& operation, std::span<const Value> inputs) {
  const Type& wanted = leading_type(inputs);
  const Conversion convert = [&](const Value& value) {
    // Between two packed formats, the choice is the user's.
    const bool packed = value.type().kind() == Kind::image && !value.type().format().planar();
    return packed ? value : as_alternative_to(wanted, value);
  };
  return converted(operation, inputs, convert, convert);
}

Type infer_coalesce(const Operation& operation) {
  Type type;
  for (const Type& input : operation.inputs) {
    const std::optional<Type> common = common_type(type, input);
    if (!common) refuse("its inputs may differ in their sizes only; convert one to the other's type");
    type = *common;
  }
  return type;
}

Port condition(std::string name, std::string doc) {
  return {.name = std::move(name), .doc = std::move(doc), .min = 0, .whole = true};
}

[[maybe_unused]] const bool defined = [] {
  define_shadowable_op({
      .name = "when",
      .doc = "A gate: its input on the frames where the condition holds. On the others it is skipped, as are the steps "
             "that read it. A number other than 0, a list with entries and a region hold. 0, an empty list and a "
             "skipped value do not.",
      .ports = {{.doc = "Any value.", .whole = true, .entries = Entries::forwarded},
                condition("if", "The condition: a list, or a tensor of one element."),
                condition("unless", "A condition that must not hold.")},
      .infer = infer_when,
      .may_skip = true,
  });
  define_shadowable_op({
      .name = "stretches",
      .doc = "An entry for each stretch of frames on which a condition holds, once that is over: the times of its "
             "first and last frames, as `start` and `end`. A skipped condition ends none, and the end of a file does.",
      .ports = {{.doc = "A condition, as for `when`.", .whole = true}},
      .params = {{.name = "gap",
                  .doc = "Stretches that are up to this many seconds apart are one.",
                  .fallback = 0,
                  .min = 0}},
      .infer = infer_stretches,
      .stateful = true,
      .timing = [](const Params&) { return Timing{.lookahead = frames_to_find_the_last}; },
  });
  define_shadowable_op({
      .name = "coalesce",
      .doc = "The first of its inputs that is not skipped. A list counts as a whole, whatever its entries.",
      .ports = {{.doc = "Values of one type. Numbers take that of the other tensors, and `[]` is a list of no regions.",
                 .max = Port::many,
                 .whole = true,
                 .entries = Entries::forwarded}},
      .infer = infer_coalesce,
      .lower = lower_coalesce,
      .sized_by_data = true,
      .may_skip = true,
  });
  define_shadowable_op({
      .name = "count",
      .doc = "The length of a list, as an i32. It is skipped if the list is.",
      .ports = {{.doc = "A list, such as a detector's regions.", .whole = true}},
      .infer =
          [](const Operation& operation) {
            const Type& list = operation.inputs[0];
            if (list.known() && !list.is_list()) refuse("it takes a list, such as detect gives");
            return Type::tensor(DType::i32, {});
          },
      .may_skip = true,
  });
  return true;
}();

}
}
