#include "ops/tensors/permuted.hpp"

#include <algorithm>

#include "core/node.hpp"
#include "ops/tensors/rules.hpp"
#include "ops/tensors/shapes.hpp"

namespace skerry::tensors {
namespace {

using Is = Subscript::Is;

/// The axes of a value that is a `permute`. With open lengths, an error at run time would name the wrong axis.
std::optional<Shape> permutation_behind(const Value& value) {
  const Operation& operation = value.node().operation;
  if (operation.op != &find_op("skerry:permute") || !value.type().shape().known()) return std::nullopt;
  return permutation(operation.params, value.type().shape().size());
}

/// Orders the value's axes as the source's axes in `kept` are ordered.
Value permuted_like(const Value& value, const Shape& kept) {
  if (std::ranges::is_sorted(kept)) return value;
  std::vector<double> axes;
  axes.reserve(kept.size());
  for (const std::int64_t axis : kept)
    axes.push_back(static_cast<double>(std::ranges::count_if(kept, [&](std::int64_t other) { return other < axis; })));
  return step("skerry:permute", {value}, {{"axes", axes}});
}

}

std::optional<Value> index_before_permute(std::span<const Subscript> subscripts, std::span<const Value> inputs) {
  const std::optional<Shape> axes = permutation_behind(inputs[0]);
  const auto has = [&](Is is) { return std::ranges::count(subscripts, is, &Subscript::is) > 0; };
  if (!axes || axes->empty() || has(Is::new_axis) || has(Is::mask)) return std::nullopt;
  // A mask of one axis acts as a slice does, unless an integer beside it moves its axis.
  if (inputs.size() > 1 && (inputs.size() > 2 || inputs[1].type().dtype() != DType::boolean ||
                            inputs[1].type().shape().size() != 1 || has(Is::integer)))
    return std::nullopt;

  std::vector<Subscript> all(subscripts.begin(), subscripts.end());
  auto rest = std::ranges::find(all, Is::ellipsis, &Subscript::is);
  if (rest != all.end()) rest = all.erase(rest);
  all.insert(rest, axes->size() - all.size(), {});

  std::string pattern;
  Shape kept;
  for (std::size_t axis = 0; axis < all.size(); ++axis) {
    if (all[axis].is != Is::integer) kept.push_back((*axes)[axis]);
    const Subscript& moved = all[std::ranges::find(*axes, static_cast<std::int64_t>(axis)) - axes->begin()];
    pattern += axis == 0 ? "" : ",";
    pattern +=
        moved.is == Is::slice ? slice_pattern(moved) : (moved.is == Is::tensor ? "$" : std::to_string(*moved.start));
  }
  std::vector<Argument> arguments(inputs.begin(), inputs.end());
  arguments[0] = inputs[0].node().inputs[0];
  return permuted_like(step("skerry:index", std::move(arguments), {{"pattern", pattern}}), kept);
}

std::optional<Value> reduce_before_permute(const Operation& operation, const Value& input) {
  const std::optional<Shape> axes = permutation_behind(input);
  if (!axes || input.type().shape().elements() == 0) return std::nullopt;
  const std::int64_t dropped = (*axes)[checked_axis(operation.params.integer("axis"), axes->size())];
  Shape kept;
  for (const std::int64_t axis : *axes)
    if (axis != dropped) kept.push_back(axis);
  const Params params = Params(operation.params).set("axis", dropped);
  return permuted_like(step(qualified_name(*operation.op), {input.node().inputs[0]}, params), kept);
}

}
