#include "ops/tensors/rules.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry::tensors {
namespace {

bool is_unsigned(DType dtype) { return dtype == DType::u8 || dtype == DType::u16; }

Value typed_literal(const Value& literal, DType others, Overflow overflow) {
  const Tensor& tensor = *constant_of(literal);
  if (tensor.dtype() == others) return literal;
  if (!is_float(others)) {
    if (tensor.dtype() == DType::f64 || others == DType::boolean) return literal;
    const std::int64_t number = tensor.values<std::int64_t>()[0];
    const auto [least, most] = range_of(others);
    if (static_cast<double>(number) < least || static_cast<double>(number) > most) {
      if (overflow == Overflow::widen) return literal;
      refuse("the number {} does not fit in {}; cast the tensor to a wider type, or write {}.0", number,
             to_string(others), number);
    }
  }
  return constant(Tensor::of(others, tensor.shape(), tensor.numbers()));
}

}

DType exact_promotion(DType a, DType b) {
  if (a == b || b == DType::boolean) return a;
  if (a == DType::boolean) return b;
  // A float holds the integers of half its size, and a signed integer the unsigned ones of half its size.
  const bool floats = is_float(a) || is_float(b);
  const auto needs = [&](DType dtype) {
    return size_of(dtype) * ((floats ? !is_float(dtype) : is_unsigned(dtype)) ? 2 : 1);
  };
  const std::size_t bytes = std::max(needs(a), needs(b));
  if (floats) return bytes == 2 ? DType::f16 : (bytes == 4 ? DType::f32 : DType::f64);
  if (is_unsigned(a) && is_unsigned(b)) return DType::u16;
  return bytes == 2 ? DType::i16 : (bytes == 4 ? DType::i32 : DType::i64);
}

DType promoted(std::span<const Type> operands) {
  DType floats = DType::boolean;
  for (const Type& type : operands)
    if (is_float(type.dtype())) floats = exact_promotion(floats, type.dtype());
  if (floats == DType::f32) return floats;
  DType all = floats;
  for (const Type& type : operands) all = exact_promotion(all, type.dtype());
  return all;
}

std::pair<double, double> range_of(DType dtype) {
  const double count = std::ldexp(1, 8 * static_cast<int>(size_of(dtype)));
  return is_unsigned(dtype) ? std::pair(0.0, count - 1) : std::pair(-count / 2, (count / 2) - 1);
}

bool is_plain_cast(const Operation& cast) {
  const DType to = cast.output.dtype();
  return cast.output.kind() == Kind::tensor && cast.params.number("scale") == 1 && cast.params.number("offset") == 0 &&
         (!is_float(cast.inputs[0].dtype()) || is_float(to) || to == DType::i64 || to == DType::boolean);
}

const Tensor* constant_of(const Value& value) {
  const Node& node = primitive(value).node();
  return node.is(Form::constant) ? &node.operation.params.tensor("value") : nullptr;
}

bool is_literal(const Value& value) {
  const Tensor* tensor = constant_of(value);
  return tensor && (tensor->dtype() == DType::f64 || (tensor->dtype() == DType::i64 && tensor->shape().empty()));
}

Value integer_literal(double number) { return constant(Tensor::of(DType::i64, {}, {number})); }

std::vector<Value> with_typed_literals(std::span<const Value> operands, Overflow overflow) {
  std::vector<Value> typed(operands.begin(), operands.end());
  std::vector<Type> others;
  bool fractions = false;
  for (const Value& operand : operands) {
    expect_tensor(operand.type());
    if (is_literal(operand))
      fractions |= operand.type().dtype() == DType::f64;
    else
      others.push_back(operand.type());
  }
  if (others.empty()) return typed;
  const DType dtype = promoted(others);
  // Then the result is f64, which holds any literal.
  if (fractions && !is_float(dtype)) return typed;
  for (Value& operand : typed)
    if (is_literal(operand)) operand = typed_literal(operand, dtype, overflow);
  return typed;
}

Value as_array(const Value& value) {
  return value.type().kind() == Kind::image ? step("skerry:to_array", {value}) : value;
}

std::vector<Value> as_arrays(std::span<const Value> values) {
  std::vector<Value> arrays;
  arrays.reserve(values.size());
  for (const Value& value : values) arrays.push_back(as_array(value));
  return arrays;
}

std::optional<Value> with_inputs(const Operation& operation, std::span<const Value> inputs,
                                 std::span<const Value> changed) {
  const auto node = [](const Value& value) { return &value.node(); };
  if (std::ranges::equal(inputs, changed, {}, node, node)) return std::nullopt;
  return step(qualified_name(*operation.op), {changed.begin(), changed.end()}, operation.params);
}

std::optional<Value> lower_to_arrays(const Operation& operation, std::span<const Value> inputs) {
  return with_inputs(operation, inputs, as_arrays(inputs));
}

const Type& expect_tensor(const Type& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): its callers hold the operation.
  if (type.kind() == Kind::tensor) return type;
  if (type.kind() == Kind::record && !type.fields().empty())
    refuse("it works on tensors and images, not on several outputs; pick one, such as [\"{}\"]",
           type.fields()[0].first);
  refuse("it works on tensors and images, not on {}", to_string(type));
}

std::size_t checked_axis(int axis, std::size_t rank) {
  const int count = static_cast<int>(rank);
  if (count == 0) refuse("there is no axis {}, since a single number has no axes", axis);
  if (axis < -count || axis >= count) refuse("there is no axis {}; give one from {} to {}", axis, -count, count - 1);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Param axis_param(std::string doc, ParamValue fallback) {
  const bool optional = !fallback.given();
  return {.name = "axis",
          .kind = ParamKind::integer,
          .doc = std::move(doc),
          .fallback = std::move(fallback),
          .optional = optional,
          .min = -8,
          .max = 7};
}

Shape broadcast(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& length = result[result.size() - shorter.size() + i];
    if (length == 1 || (length == any_size && shorter[i] != 1))
      length = shorter[i];
    else if (shorter[i] != 1 && shorter[i] != any_size && shorter[i] != length)
      refuse(
          "the shapes {} and {} do not broadcast: counted from the last, each axis must have one length, or length 1",
          to_string(a), to_string(b));
  }
  return result;
}

}
