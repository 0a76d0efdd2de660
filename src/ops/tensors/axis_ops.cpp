#include "ops/tensors/axis_ops.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/tensors/operators.hpp"
#include "ops/tensors/permuted.hpp"
#include "ops/tensors/rules.hpp"

namespace skerry::tensors {
namespace {

std::size_t axis_of(const Operation& operation) {
  return checked_axis(operation.params.integer("axis"), expect_tensor(operation.inputs[0]).shape().size());
}

Shape without_axis(const Operation& operation, bool needs_elements) {
  const std::size_t axis = axis_of(operation);
  const Shape& shape = operation.inputs[0].shape();
  if (needs_elements && shape[axis] == 0)
    refuse("axis {} has no elements, so none is the least or the greatest; skip such frames with `when`", axis);
  Shape rest;
  for (std::size_t i = 0; i < shape.size(); ++i)
    if (i != axis) rest.push_back(shape[i]);
  return rest;
}

Type reduced_type(const Operation& operation) {
  const std::string& kind = operation.params.text("kind");
  const bool chooses = kind == "min" || kind == "max";
  const Shape shape = without_axis(operation, chooses);
  const DType dtype = operation.inputs[0].dtype();
  if (chooses || is_float(dtype)) return Type::tensor(dtype, shape);
  return Type::tensor(kind == "sum" ? DType::i64 : DType::f64, shape);
}

std::optional<Value> lower_reduction(const Operation& operation, std::span<const Value> inputs) {
  if (auto arrays = lower_to_arrays(operation, inputs)) return arrays;
  return reduce_before_permute(operation, inputs[0]);
}

std::optional<Value> lower_arg_extreme(const Operation& operation, std::span<const Value> inputs) {
  refuse_list_of_numbers(inputs[0].type());
  if (operation.params.has("axis")) return lower_reduction(operation, inputs);
  expect_tensor(as_array(inputs[0]).type());
  return step(qualified_name(*operation.op), {step("skerry:reshape", {inputs[0]}, {{"shape", -1}})}, {{"axis", 0}});
}

void define_arg_extreme(std::string name, std::string_view which) {
  define_shadowable_op(
      {.name = std::move(name),
       .doc = fmt::format("The index of the {} element along an axis, as i64. Of equal ones it takes the first, and "
                          "NaN beats any number.",
                          which),
       .ports = {{.doc = "A tensor."}},
       .params = {axis_param("The axis, which the result lacks. Without it, all elements count as one row.")},
       .infer = [](const Operation& operation) { return Type::tensor(DType::i64, without_axis(operation, true)); },
       .lower = lower_arg_extreme});
}

Type top_k_type(const Operation& operation) {
  const std::size_t axis = axis_of(operation);
  Shape shape = operation.inputs[0].shape();
  shape[axis] = std::min<std::int64_t>(shape[axis], operation.params.integer("k"));
  return Type::record(
      {{"values", Type::tensor(operation.inputs[0].dtype(), shape)}, {"indices", Type::tensor(DType::i64, shape)}});
}

Type softmax_type(const Operation& operation) {
  axis_of(operation);
  return Type::tensor(as_float(operation.inputs[0].dtype()), operation.inputs[0].shape());
}

Type product_type(const Operation& operation) {
  const Shape& a = expect_tensor(operation.inputs[0]).shape();
  const Shape& b = expect_tensor(operation.inputs[1]).shape();
  if (a.empty() || b.empty()) refuse("a single number is no matrix; use * to scale by it");
  const std::int64_t columns = a[a.size() - 1];
  const std::int64_t rows = b[b.size() == 1 ? 0 : b.size() - 2];
  if (columns != rows && columns != any_size && rows != any_size)
    refuse("the first has {} columns and the second {} rows, which must be as many; permute one of them", columns,
           rows);
  const auto batch = [](const Shape& shape) {
    return axes_between(shape, 0, std::max<std::size_t>(shape.size(), 2) - 2);
  };
  Shape shape = broadcast(batch(a), batch(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b[b.size() - 1]);
  return Type::tensor(promoted(operation.inputs), shape);
}

const bool defined = [] {
  define_shadowable_op({.name = "reduce_axis",
                        .doc = "A reduction along one axis.",
                        .params = {{.name = "kind", .kind = ParamKind::text, .choices = {"sum", "mean", "min", "max"}},
                                   axis_param("", 0)},
                        .infer = reduced_type,
                        .lower = lower_reduction,
                        .internal = true});
  define_arg_extreme("argmax", "greatest");
  define_arg_extreme("argmin", "least");
  const Param last_axis = axis_param("Negative numbers count from the last axis.", -1);
  define_shadowable_op(
      {.name = "top_k",
       .doc = "The k greatest elements along an axis, greatest first, in the fields `values` and `indices` (i64). "
              "Equal ones keep their order, and NaN beats any number.",
       .ports = {{.doc = "A tensor."}},
       .params = {{.name = "k",
                   .kind = ParamKind::integer,
                   .doc = "How many. A shorter axis gives all that it has.",
                   .min = 0},
                  last_axis},
       .infer = top_k_type,
       .lower = lower_to_arrays});
  define_shadowable_op({.name = "softmax",
                        .doc = "Turns logits into probabilities that add up to 1 along an axis.",
                        .ports = {{.doc = "A tensor. Integers give the narrowest float that holds them."}},
                        .params = {last_axis},
                        .infer = softmax_type,
                        .lower = lower_to_arrays});
  define_shadowable_op(
      {.name = "matmul",
       .doc = "The matrix product, as NumPy's `a @ b`: over the last two axes, while those before them broadcast.",
       .ports = {{.doc = "Two tensors. One with a single axis is a vector.", .min = 2, .max = 2}},
       .infer = product_type,
       .lower =
           [](const Operation& operation, std::span<const Value> in) {
             return with_inputs(operation, in, with_typed_literals(as_arrays(in)));
           },
       .promotes = true});
  return true;
}();

}

void refuse_list_of_numbers(const Type& type) {
  if (type.is_list() && type.kind() == Kind::tensor && type.shape().empty())
    refuse(
        "it runs on each entry of a list, and these are single numbers; to go across the list, give it join_batch(x), "
        "or for the largest or the best of some regions, take sort_regions(x, by=area)[0]");
}

Value reduce_along(const Value& value, const std::string& kind, std::span<const double> axes) {
  Value result = as_array(value);
  const Type type = expect_tensor(result.type());
  if (kind == "l1" || kind == "l2" || kind == "inf") {
    const Value x = is_float(type.dtype()) ? result : apply(Symbol::multiply, {result, Value(1.0)});
    if (kind == "l2") return apply(Symbol::sqrt, {reduce_along(apply(Symbol::multiply, {x, x}), "sum", axes)});
    return reduce_along(apply(Symbol::abs, {x}), kind == "l1" ? "sum" : "max", axes);
  }
  std::vector<std::size_t> order;
  order.reserve(axes.size());
  for (const double axis : axes) order.push_back(checked_axis(static_cast<int>(axis), type.shape().size()));
  // The last goes first, so that the others keep their numbers.
  std::ranges::sort(order, std::greater());
  if (const auto twice = std::ranges::adjacent_find(order); twice != order.end())
    refuse("'axis' names axis {} twice; name each once", *twice);
  for (const std::size_t axis : order) result = step("skerry:reduce_axis", {result}, {{"kind", kind}, {"axis", axis}});
  return result;
}

}
