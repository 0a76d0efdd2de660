#include "backends/halide/compile/pixels.hpp"

#include <algorithm>
#include <cmath>

namespace skerry::halide {
namespace {

double least_of(Halide::Type integer) { return integer.is_uint() ? 0 : -std::ldexp(1, integer.bits() - 1); }
double most_of(Halide::Type integer) { return least_of(integer) + std::ldexp(1, integer.bits()) - 1; }

Expr saturated_constant(Halide::Type type, double number) {
  if (type.is_float()) return Halide::Internal::make_const(type, number);
  const double bounded = std::isnan(number) ? least_of(type) : std::clamp(number, least_of(type), most_of(type));
  return Halide::Internal::make_const(type, static_cast<std::int64_t>(std::rint(bounded)));
}

}  // namespace

Halide::Type type_of(DType dtype) {
  const int bits = 8 * static_cast<int>(size_of(dtype));
  switch (dtype) {
    case DType::u8:
    case DType::u16:
    case DType::boolean:
      return Halide::UInt(bits);
    case DType::f16:
    case DType::f32:
    case DType::f64:
      return Halide::Float(bits);
    default:
      return Halide::Int(bits);
  }
}

Expr saturate(Halide::Type type, const Expr& value) {
  const Halide::Type from = value.type();
  if (from == type) return value;
  if (const auto number = Halide::Internal::as_const_float(value)) return saturated_constant(type, *number);
  if (type.is_float() || type.can_represent(from)) return Halide::cast(type, value);
  if (!from.is_float()) return Halide::saturating_cast(type, value);
  // In this form NaN becomes the least value. With 0 for that, LLVM would take two instructions.
  const Expr least = saturate(from, Expr(least_of(type) - (type.bits() < 32 ? 1 : 0)));
  const Expr raised = Halide::strict_float(Halide::select(value > least, value, least));
  if (type.bits() >= 32) {
    // On OpenCL, `saturating_cast` overflows from f64.
    const Expr rounded = Halide::round(raised);
    const Expr fits = Halide::strict_float(rounded < saturate(from, Expr(most_of(type) + 1)));
    return Halide::select(fits, Halide::cast(type, rounded), type.max());
  }
  // Past 2^22 the integer is wrong, but still too large.
  return Halide::saturating_cast(type, nearest_integer(raised));
}

// Adding the shifter leaves no bits for a fraction, so the low bits of the sum are the rounded integer.
Expr nearest_integer(const Expr& value) {
  const Halide::Type whole = Halide::Int(value.type().bits());
  const Expr shifter = saturate(value.type(), Expr(std::ldexp(1.5, whole.bits() == 32 ? 23 : 52)));
  const auto bits = [&](const Expr& real) { return Halide::reinterpret(whole.with_code(Halide::Type::UInt), real); };
  // Only this addition is strict, which `strict_float` cannot say.
  using Halide::Internal::Call;
  const Expr sum = Call::make(value.type(), Call::strict_add, {value, shifter}, Call::PureIntrinsic);
  return Halide::reinterpret(whole, bits(sum) - bits(shifter));
}

Pixels Pixels::mapped(const std::function<Expr(Expr)>& function, int added_cost) const {
  const auto each_channel = [&](Expr x, Expr y) {
    std::vector<Expr> values(channels);
    for (int c = 0; c < channels; ++c) values[c] = function(pixel(x, y, c));
    return values;
  };
  Pixels result = element.defined()
                      ? by_element(width, height, channels, [&](Expr i, Expr y) { return function(element(i, y)); })
                      : by_pixel(width, height, each_channel);
  result.cost = cost + added_cost;
  return result;
}

Pixels Pixels::with_rows(const Expr& rows, const std::function<Expr(Expr)>& row) const {
  const auto each_channel = [&](Expr x, Expr y) {
    std::vector<Expr> values(channels);
    for (int c = 0; c < channels; ++c) values[c] = pixel(x, row(y), c);
    return values;
  };
  Pixels result = element.defined()
                      ? by_element(width, rows, channels, [&](Expr i, Expr y) { return element(i, row(y)); })
                      : by_pixel(width, rows, each_channel);
  result.cost = std::max(cost, 1);
  result.lanes = lanes;
  return result;
}

Pixels Pixels::by_pixel(Expr width, Expr height, const std::function<std::vector<Expr>(Expr, Expr)>& channels) {
  const Var x("x");
  const Var y("y");
  const Var c("c");
  const std::vector<Expr> values = channels(x, y);
  if (values.size() == 1) {
    Func element;
    element(x, y) = values[0];
    return by_element(width, height, 1, [&](Expr i, Expr row) { return element(i, row); });
  }
  Pixels pixels{.width = width, .height = height, .channels = static_cast<int>(values.size())};
  pixels.pixel(x, y, c) = Halide::mux(c, values);
  return pixels;
}

Pixels Pixels::by_element(Expr width, Expr height, int channels, const std::function<Expr(Expr, Expr)>& element) {
  const Var x("x");
  const Var y("y");
  const Var c("c");
  Pixels pixels{.width = width, .height = height, .channels = channels};
  pixels.element(x, y) = element(x, y);
  pixels.pixel(x, y, c) = pixels.element(channels == 1 ? Expr(x) : (x * channels) + c, y);
  return pixels;
}

}  // namespace skerry::halide
