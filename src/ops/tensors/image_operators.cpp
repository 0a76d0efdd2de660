#include "ops/tensors/image_operators.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "ops/conversions.hpp"
#include "ops/elementwise.hpp"
#include "ops/tensors/rules.hpp"
#include "skerry/ops/pointwise.hpp"

namespace skerry::tensors {
namespace {

bool is_image(const Value& value) { return value.type().kind() == Kind::image; }

Value in_dtype(const Value& value, DType dtype) {
  if (value.type().dtype() == dtype) return value;
  const Tensor* known = constant_of(value);
  return known ? constant(Tensor::of(dtype, known->shape(), known->numbers())) : cast(value, dtype);
}

/// The nearest type that an image can have.
DType pixel_dtype(DType dtype) {
  if (is_float(dtype)) return DType::f32;
  if (dtype == DType::boolean) return DType::u8;
  return dtype == DType::i8 ? DType::i16 : (dtype == DType::i64 ? DType::i32 : dtype);
}

int most_channels(std::span<const Value> operands) {
  int channels = 1;
  for (const Value& operand : operands)
    if (is_image(operand)) channels = std::max(channels, operand.type().format().channels);
  return channels;
}

/// A packed image, or else f64 numbers: one, or one for each channel.
Value as_operand(const Value& value, int channels) {
  if (is_image(value)) return as_packed(value);
  const Type& type = expect_tensor(value.type());
  const std::int64_t count = type.shape().elements();
  if (count == 1 || count == channels || !is_picture_tensor(type)) return in_dtype(value, DType::f64);
  return as_picture(in_dtype(value, pixel_dtype(type.dtype())));
}

/// Converts the images among the operands to one element type.
void promote_images(std::span<Value> operands) {
  std::vector<Type> types;
  for (const Value& operand : operands)
    if (is_image(operand)) types.push_back(operand.type());
  for (Value& operand : operands)
    if (is_image(operand)) operand = in_dtype(operand, pixel_dtype(promoted(types)));
}

/// An op takes its colour from its first image, but a mask has none. The result then takes that of another operand.
Value in_colour_of(const Value& result, std::span<const Value> operands) {
  const PixelFormat& format = result.type().format();
  for (const Value& operand : operands) {
    const PixelFormat& other = operand.type().format();
    if (format.color == Color::plain && is_image(operand) && other.color != Color::plain &&
        other.channels == format.channels)
      return merge({result}, other.color);
  }
  return result;
}

bool is_number(const Value& value, double number) {
  const Tensor* known = constant_of(value);
  return known && known->elements() == 1 && known->numbers()[0] == number;
}

Value pixel_math(Symbol symbol, std::vector<Argument> operands) {
  return step("skerry:pixel_math", std::move(operands), {{"symbol", std::string(spelling(symbol))}});
}

Value logistic(const Value& x, double height, double slope) { return divide(height, exp(x * -slope) + 1.0); }

Value apply_unary(Symbol symbol, const Value& image) {
  const Value x = gives_float(symbol) ? in_dtype(image, DType::f32) : image;
  switch (symbol) {
    case Symbol::invert:
      return bitwise_not(x);
    case Symbol::negate:
      return -x;
    case Symbol::floor:
      return is_float(x.type().dtype()) ? pixel_math(symbol, {x}) : x;
    case Symbol::log:
      return pixel_math(symbol, {x});
    case Symbol::sigmoid:
      return logistic(x, 1, 1);
    case Symbol::tanh:
      return logistic(x, 2, 2) - 1.0;
    default:
      return step(spelling(symbol), {x});
  }
}

Value apply_binary(Symbol symbol, const Value& a, const Value& b) {
  constexpr std::array relations{"lt", "le", "gt", "ge", "eq", "ne"};
  if (is_comparison(symbol)) return compare(a, b, relations[static_cast<int>(symbol) - static_cast<int>(Symbol::less)]);
  switch (symbol) {
    case Symbol::add:
      return a + b;
    case Symbol::subtract:
      return a - b;
    case Symbol::multiply:
      return a * b;
    case Symbol::divide:
      return a / b;
    case Symbol::bit_and:
      return a & b;
    case Symbol::bit_or:
      return a | b;
    case Symbol::bit_xor:
      return a ^ b;
    case Symbol::min:
      return min(a, b);
    case Symbol::max:
      return max(a, b);
    default:
      return symbol == Symbol::power && is_number(b, 2) ? a * a : pixel_math(symbol, {a, b});
  }
}

const bool defined = [] {
  Op op = elementwise_op(
      {.name = "pixel_math",
       .doc = "The operators on images that OpenCV's arithmetic lacks, rounded and saturated. For "
              "integers, a division by zero gives zero.",
       .operands = {.max = 2},
       .params = {{.name = "symbol", .kind = ParamKind::text, .choices = {"//", "%", "**", "floor", "log"}}},
       .tolerance = 1e-5});
  op.internal = true;
  define_shadowable_op(std::move(op));
  return true;
}();

}

Value apply_to_images(Symbol symbol, std::span<const Value> operands) {
  std::vector<Value> ready;
  ready.reserve(operands.size());
  for (const Value& operand : operands) {
    // An image's masks hold 255 where they are true.
    const bool joins_mask =
        is_bitwise(symbol) && operand.type().kind() == Kind::tensor && operand.type().dtype() == DType::boolean;
    ready.push_back(
        as_operand(joins_mask ? cast(operand, DType::u8, {.scale = 255}) : operand, most_channels(operands)));
  }
  promote_images(ready);
  if (is_unary(symbol)) return apply_unary(symbol, ready[0]);
  const Value result = apply_binary(symbol, ready[0], ready[1]);
  return is_comparison(symbol) ? result : in_colour_of(result, ready);
}

Value where_on_images(std::span<const Value> operands) {
  std::vector<Value> ready;
  ready.reserve(operands.size());
  for (const Value& operand : operands) ready.push_back(as_operand(operand, most_channels(operands)));
  promote_images(std::span(ready).subspan(1));
  Value& mask = ready[0];
  if (!is_image(mask))
    mask = cast(apply(Symbol::not_equal, {mask, Value(0.0)}), DType::u8);
  else if (mask.type().dtype() != DType::u8)
    mask = compare(mask, 0.0, "ne");
  if (is_image(ready[1]) || is_image(ready[2])) return in_colour_of(select(mask, ready[1], ready[2]), ready);

  // Between two numbers, `select` gives u8. Any number that this cannot hold needs an f32 picture to go in.
  const auto is_level = [](const Value& value) {
    const Tensor* known = constant_of(value);
    return known && Tensor::of(DType::u8, known->shape(), known->numbers()).numbers() == known->numbers();
  };
  const Value blank = is_level(ready[1]) && is_level(ready[2]) ? mask & 0.0 : cast(mask & 0.0, DType::f32);
  const bool coloured = ready[1].type().shape().elements() == 3 || ready[2].type().shape().elements() == 3;
  const Value canvas = coloured && blank.type().format().channels == 1 ? merge({blank, blank, blank}) : blank;
  return select(mask, canvas + ready[1], ready[2]);
}

}
