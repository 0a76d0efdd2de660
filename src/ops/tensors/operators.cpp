// An operator on tensors follows NumPy. Its lowering gives each literal its type, so that the type rule and the kernel
// see plain tensors: in `x * 2`, the 2 becomes an f32 constant if `x` is f32.
#include "ops/tensors/operators.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/backends.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "core/node.hpp"
#include "ops/tensors/image_operators.hpp"
#include "ops/tensors/rules.hpp"

namespace skerry::tensors {
namespace {

constexpr std::array<std::string_view, 30> spellings{"+",   "-",   "*",   "/",   "//",   "%",      "**",    "@",
                                                     "min", "max", "&",   "|",   "^",    "<",      "<=",    ">",
                                                     ">=",  "==",  "!=",  "~",   "neg",  "abs",    "floor", "sqrt",
                                                     "exp", "log", "sin", "cos", "tanh", "sigmoid"};

bool any_image(std::span<const Value> values) {
  return std::ranges::any_of(values, [](const Value& value) { return value.type().kind() == Kind::image; });
}

/// Puts the symbol before an error, since the user knows no op `operator`.
template <class Action>
auto naming(Symbol symbol, const Action& action) {
  try {
    return action();
  } catch (const UsageError&) {
    rethrow_within(fmt::format("'{}'", symbol == Symbol::negate ? "-" : spelling(symbol)));
  }
}

Type result_type(Symbol symbol, std::span<const Type> operands) {
  Shape shape;
  for (const Type& type : operands) shape = broadcast(shape, expect_tensor(type).shape());
  const DType dtype = operand_dtype(symbol, operands);
  if (is_bitwise(symbol) && is_float(dtype))
    refuse("it works on booleans and integers, not on {}; put comparisons in brackets, as in (a > 0) & (b > 0)",
           to_string(dtype));
  if (dtype == DType::boolean && (symbol == Symbol::subtract || symbol == Symbol::negate))
    refuse("it does not work on booleans; use {}, or cast them", symbol == Symbol::negate ? "~" : "^");
  return Type::tensor(is_comparison(symbol) ? DType::boolean : dtype, shape);
}

Type operator_type(const Operation& operation) {
  const Symbol symbol = symbol_of(operation.params);
  return naming(symbol, [&] { return result_type(symbol, operation.inputs); });
}

/// Arithmetic on literals gives a literal, so that `x * (1 / 255)` keeps the type of `x`.
Value folded(const Operation& given, std::span<const Value> literals) {
  Island island{.nodes = {{given, {}}}, .outputs = {static_cast<int>(literals.size())}};
  std::vector<Data> inputs;
  for (const Value& literal : literals) {
    island.nodes[0].arguments.push_back(static_cast<int>(inputs.size()));
    inputs.emplace_back(*constant_of(literal));
    island.inputs.push_back({literal.type(), inputs.back()});
  }
  std::vector<Type> types = given.inputs;
  types.push_back(island.nodes[0].operation.output = operator_type(given));
  Data output = allocate_output(types.back());
  std::any no_state;
  Call call{inputs, {&output, 1}, types, no_state};
  try {
    find_backend("native").load(island, {})->run(call);
  } catch (const Error& error) {
    refuse("{}", error.what());
  }
  return constant(output.tensor());
}

std::optional<Value> lower_operator(const Operation& operation, std::span<const Value> inputs) {
  const Symbol symbol = symbol_of(operation.params);
  if (inputs.size() != (is_unary(symbol) ? 1 : 2))
    refuse("'{}' takes {}, not {}", spelling(symbol), is_unary(symbol) ? "one value" : "two values", inputs.size());
  if (symbol == Symbol::matmul) return step("skerry:matmul", {inputs[0], inputs[1]});
  if (any_image(inputs)) return apply_to_images(symbol, inputs);
  // Larger results are left to the compiler, which folds them once.
  constexpr std::int64_t most_folded = 1 << 16;
  if (std::ranges::all_of(inputs, is_literal) && operator_type(operation).shape().elements() <= most_folded)
    return folded(operation, inputs);
  const Overflow overflow = is_comparison(symbol) || symbol == Symbol::divide ? Overflow::widen : Overflow::refuse;
  return with_inputs(operation, inputs, naming(symbol, [&] { return with_typed_literals(inputs, overflow); }));
}

Type where_type(const Operation& operation) {
  Shape shape;
  for (const Type& type : operation.inputs) shape = broadcast(shape, expect_tensor(type).shape());
  return Type::tensor(promoted(std::span(operation.inputs).subspan(1)), shape);
}

std::optional<Value> lower_where(const Operation& operation, std::span<const Value> inputs) {
  if (any_image(inputs)) return where_on_images(inputs);
  std::vector<Value> typed = with_typed_literals(inputs.subspan(1));
  typed.insert(typed.begin(), inputs[0]);
  return with_inputs(operation, inputs, typed);
}

/// A whole bound leaves integers in their type, even if it lies beyond their range on the side where it cuts nothing.
Value clipped(const Value& value, Symbol side, const Value& bound) {
  const DType dtype = value.type().dtype();
  if (is_literal(bound) && bound.type().dtype() == DType::i64 && !is_float(dtype) && dtype != DType::boolean) {
    const double number = constant_of(bound)->numbers()[0];
    if (side == Symbol::max ? number < range_of(dtype).first : number > range_of(dtype).second) return value;
  }
  return apply(side, {value, bound});
}

std::optional<Value> lower_clip(const Operation& operation, std::span<const Value> inputs) {
  if (inputs[0].type().kind() != Kind::image) expect_tensor(inputs[0].type());
  Value result = inputs[0];
  for (const std::size_t index : {1, 2}) {
    const char* name = index == 1 ? "low" : "high";
    const Symbol side = index == 1 ? Symbol::max : Symbol::min;
    if (index < inputs.size()) {
      if (operation.params.has(name)) refuse("'{}' is given twice, by its place and by its name; remove one", name);
      result = clipped(result, side, inputs[index]);
    } else if (operation.params.has(name)) {
      const double number = operation.params.number(name);
      const bool whole = number == std::floor(number) && std::abs(number) < 0x1p63;
      result = clipped(result, side, whole ? integer_literal(number) : Value(number));
    }
  }
  return result;
}

void define_function(Symbol symbol, std::string doc) {
  define_shadowable_op(
      {.name = std::string(spelling(symbol)),
       .doc = std::move(doc),
       .ports = {{.doc = "A tensor or an image."}},
       .lower = [symbol](const Operation&, std::span<const Value> in) { return apply(symbol, {in[0]}); }});
}

const bool defined = [] {
  define_shadowable_op(
      {.name = "operator",
       .doc = "An operator of an expression: NumPy's on tensors, and OpenCV's on images.",
       .ports = {{.max = 2}},
       .params = {{.name = "symbol", .kind = ParamKind::text, .choices = {spellings.begin(), spellings.end()}}},
       .infer = operator_type,
       .lower = lower_operator,
       .internal = true,
       .promotes = true});
  const std::string integers =
      " A tensor of integers gives the narrowest float that holds them, and an image gives f32.";
  define_function(Symbol::sigmoid, "The logistic function, 1 / (1 + exp(-x))." + integers);
  define_function(Symbol::tanh, "The hyperbolic tangent." + integers);
  define_function(Symbol::log, "The natural logarithm." + integers);
  define_function(Symbol::floor, "Rounds down, and keeps the element type.");
  define_shadowable_op(
      {.name = "where",
       .doc = "Chooses a where the condition is not 0, and b elsewhere. Tensors broadcast, and a and b are promoted to "
              "one type, as in NumPy.",
       .ports = {{.doc = "The condition, a and b: tensors, images or numbers.", .min = 3, .max = 3}},
       .infer = where_type,
       .lower = lower_where,
       .promotes = true});
  define_shadowable_op(
      {.name = "clip",
       .doc = "Limits each element to a range. A tensor of integers becomes f64 if a bound has a fraction.",
       .ports = {{.doc = "A tensor or an image. A second and a third value are `low` and `high`.", .max = 3}},
       .params = {{.name = "low", .doc = "The least result.", .optional = true},
                  {.name = "high", .doc = "The greatest result.", .optional = true}},
       .lower = lower_clip,
       .promotes = true});
  return true;
}();

}

std::string_view spelling(Symbol symbol) { return spellings[static_cast<std::size_t>(symbol)]; }

Symbol symbol_of(const Params& params) {
  const auto index = std::ranges::find(spellings, params.text("symbol")) - spellings.begin();
  if (index == std::ssize(spellings)) refuse("there is no operator '{}'", params.text("symbol"));
  return static_cast<Symbol>(index);
}

Value apply(Symbol symbol, std::vector<Argument> operands) {
  return step("skerry:operator", std::move(operands), {{"symbol", std::string(spelling(symbol))}});
}

DType operand_dtype(Symbol symbol, std::span<const Type> operands) {
  if (is_comparison(symbol)) return exact_promotion(operands[0].dtype(), operands[1].dtype());
  const DType dtype = promoted(operands);
  if (gives_float(symbol)) return as_float(dtype);
  if (symbol == Symbol::divide && !is_float(dtype)) return DType::f64;
  const bool needs_integers = symbol == Symbol::floor_divide || symbol == Symbol::modulo || symbol == Symbol::power;
  return dtype == DType::boolean && needs_integers ? DType::i8 : dtype;
}

}
