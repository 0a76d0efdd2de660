#include <cmath>
#include <limits>
#include <numbers>

#include "backends/halide/compile/elementwise.hpp"
#include "ops/elementwise.hpp"
#include "ops/tensors/operators.hpp"

// Floats are strict, so that fusing two ops changes no bit of what they give one after the other.

namespace skerry::halide {
namespace {

using Halide::cast;
using Halide::Float;
using Halide::Int;
using Halide::strict_float;
using Halide::Internal::as_const_float;
using Halide::Internal::is_const_zero;
using In = const std::vector<Expr>&;

Halide::Type result_type(const Operation& operation) { return type_of(operation.output.dtype()); }

/// A constant that the type holds exactly, in that type. Anything else is left as it is.
Expr narrowed(const Expr& operand, Halide::Type type) {
  const auto number = as_const_float(operand);
  if (!number || std::abs(*number) > 1e9 || *number != std::rint(*number)) return operand;
  return type.can_represent(static_cast<std::int64_t>(*number)) ? saturate(type, operand) : operand;
}

/// The operands of a sum or difference, in the result's type if they are in it, and else in one that cannot overflow.
std::pair<Expr, Expr> addends(const Operation& operation, In in) {
  const Halide::Type result = result_type(operation);
  if (result.is_float()) return {saturate(result, in[0]), saturate(result, in[1])};
  const Expr a = narrowed(in[0], result);
  const Expr b = narrowed(in[1], result);
  if (a.type() == result && b.type() == result) return {a, b};
  const auto is_whole = [](const Expr& operand) {
    const auto number = as_const_float(operand);
    return number ? *number == std::rint(*number) && std::abs(*number) <= 1e9 : !operand.type().is_float();
  };
  const Halide::Type work = type_of(working_dtype(operation));
  if (work.is_float() && !std::ranges::all_of(in, is_whole)) return {saturate(work, in[0]), saturate(work, in[1])};
  int bits = result.bits();
  for (const Expr& operand : in)
    if (!is_number(operand)) bits = std::max(bits, operand.type().bits());
  const auto widened = [&](const Expr& operand) {
    const Expr whole = operand.type().is_float() ? saturate(Int(32), operand) : operand;
    // A number that is this far out saturates every result anyway.
    const bool bounded = is_number(operand) && bits < 32;
    return cast(Int(2 * bits), bounded ? Halide::clamp(whole, -(4 << bits), 4 << bits) : whole);
  };
  return {widened(in[0]), widened(in[1])};
}

Expr add(const Operation& operation, In in) {
  const auto [a, b] = addends(operation, in);
  if (a.type().is_float()) return strict_float(a + b);
  return a.type() == result_type(operation) ? Halide::saturating_add(a, b) : a + b;
}

Expr subtract(const Operation& operation, In in) {
  const auto [a, b] = addends(operation, in);
  if (a.type().is_float()) return strict_float(a - b);
  return a.type() == result_type(operation) ? Halide::saturating_sub(a, b) : a - b;
}

Expr abs_diff(const Operation& operation, In in) {
  const auto [a, b] = addends(operation, in);
  if (!a.type().is_float()) return Halide::absd(a, b);
  if (result_type(operation).is_float()) return Halide::abs(strict_float(a - b));
  // Knowing the sign, the optimiser would drop the test by which `saturate` catches a NaN.
  return greater(strict_float(a - b), strict_float(b - a));
}

/// A u8 times or over a constant is defined in f64. Nearly always, f32 and some nearby factor give the same 256
/// results.
std::optional<Expr> in_f32(const Operation& operation, const Expr& pixel, const std::function<double(double)>& exact) {
  if (pixel.type() != Halide::UInt(8) || operation.output.dtype() != DType::u8) return std::nullopt;
  const auto level = [](double value) { return std::clamp(std::rint(value), 0.0, 255.0); };
  const auto nearest = static_cast<float>(exact(1));
  for (const float factor : {nearest, std::nextafter(nearest, 0.F), std::nextafter(nearest, 2 * nearest)}) {
    bool same = std::isfinite(factor);
    for (int value = 0; value < 256; ++value) same &= level(static_cast<float>(value) * factor) == level(exact(value));
    if (same) return strict_float(cast<float>(pixel) * factor);
  }
  return std::nullopt;
}

/// The same for 16 bits, in fixed point, for a device that may lack f64. A product that lies within 2^-20 of a half
/// counts as that half, as it nearly always does in f64.
std::optional<Expr> in_integers(const Operation& operation, const Expr& pixel, double number) {
  constexpr int places = 20;
  const Halide::Type result = result_type(operation);
  if (pixel.type() != Halide::UInt(16) || result != pixel.type() || !(number >= 0 && number < 64)) return std::nullopt;
  const std::int64_t factor = std::llround(std::ldexp(number, 2 * places));
  const auto product = [](const auto& value, const auto& times) {
    constexpr int half = 1 << (places - 1);
    const auto fine = ((value * times) + half) >> places;
    return (fine + (half - 1) + ((fine >> places) & 1)) >> places;
  };
  for (std::int64_t value = 0; value <= UINT16_MAX; ++value)
    if (static_cast<double>(product(value, factor)) != std::rint(static_cast<double>(value) * number))
      return std::nullopt;
  return product(cast<std::int64_t>(pixel), Expr(factor));
}

Expr multiply(const Operation& operation, In in, bool on_device) {
  const double scale = operation.params.number("scale");
  const Halide::Type result = result_type(operation);
  const Expr a = narrowed(in[0], result);
  const Expr b = narrowed(in[1], result);
  if (scale == 1 && !result.is_float() && a.type() == result && b.type() == result) return Halide::widening_mul(a, b);
  for (const int k : {0, 1}) {
    const auto number = as_const_float(in[k]);
    if (!number || scale != 1) continue;
    if (const auto quick = in_f32(operation, in[1 - k], [&](double value) { return value * *number; })) return *quick;
    if (const auto exact = on_device ? in_integers(operation, in[1 - k], *number) : std::nullopt) return *exact;
  }
  const Halide::Type work = type_of(working_dtype(operation));
  const Expr first = saturate(work, in[0]);
  return strict_float((scale == 1 ? first : saturate(work, Expr(scale)) * first) * saturate(work, in[1]));
}

Expr divide(const Operation& operation, In in) {
  const double scale = operation.params.number("scale");
  if (const auto number = as_const_float(in[1]); number && *number != 0)
    if (const auto quick = in_f32(operation, in[0], [&](double value) { return value * scale / *number; }))
      return *quick;
  const Halide::Type work = type_of(working_dtype(operation));
  const Expr a = saturate(work, in[0]);
  const Expr b = saturate(work, in[1]);
  // Halide refuses a divisor that it knows to be zero, and does not see through a strict product.
  const Expr quotient = (scale == 1 ? a : a * saturate(work, Expr(scale))) / (b * 1);
  return strict_float(result_type(operation).is_float() ? quotient : Halide::select(b == 0, 0, quotient));
}

/// NaN loses to any number.
template <Expr (*Choose)(const Expr&, const Expr&)>
Expr extreme(const Operation& operation, In in) {
  // A constant needs no test for NaN.
  const int first = is_number(in[1]) ? 1 : 0;
  const Expr kept = saturate(result_type(operation), in[first]);
  const Expr other = saturate(result_type(operation), in[1 - first]);
  return Halide::select(has_nan_bits(in[first]), other, Choose(kept, other));
}

bool is_huge(const Expr& operand) { return std::abs(as_const_float(operand).value_or(0)) > 1e6; }

/// a * b + c, in f32 with one rounding on processors that can, as in OpenCV.
Expr fused_multiply_add(const Expr& a, const Expr& b, const Expr& c) {
  // Halide 21 fails on a loose product of f64s that came from bytes. Loose arithmetic also drops a NaN times 0, and
  // merges constants with those of the next op, which shows if they are huge.
  const bool loose = a.type().bits() == 32 && !is_const_zero(b) && !is_huge(b) && !is_huge(c);
  return loose ? (a * b) + c : strict_float((a * b) + c);
}

/// The sum in 16 bits, if the weights are multiples of a small power of two. Floats would be exact too, and slower.
std::optional<Expr> in_fixed_point(In pixels, const std::vector<double>& weights, double offset) {
  for (int shift = 0; shift <= 6; ++shift) {
    const auto whole = [&](double number) { return std::ldexp(number, shift) == std::rint(std::ldexp(number, shift)); };
    double bound = std::abs(offset) + 1;
    for (const double weight : weights) bound += 255 * std::abs(weight);
    if (std::ldexp(bound, shift) > 32767) break;
    if (!whole(offset) || !std::ranges::all_of(weights, whole)) continue;
    Expr sum = cast<std::int16_t>(static_cast<int>(std::ldexp(offset, shift)));
    for (std::size_t k = 0; k < weights.size(); ++k) {
      if (pixels[k].type() != Halide::UInt(8)) return std::nullopt;
      sum += cast<std::int16_t>(pixels[k]) * static_cast<int>(std::ldexp(weights[k], shift));
    }
    // Halves go to the even side.
    return shift == 0 ? sum : (sum + ((1 << (shift - 1)) - 1) + ((sum >> shift) & 1)) >> shift;
  }
  return std::nullopt;
}

Expr add_weighted(const Operation& operation, In in) {
  const double alpha = operation.params.number("alpha");
  const double beta = operation.params.number("beta");
  const double gamma = operation.params.number("gamma");
  if (!result_type(operation).is_float())
    if (const auto quick = in_fixed_point(in, {alpha, beta}, gamma)) return *quick;
  const auto work = [&](const Expr& value) {
    return saturate(Float(result_type(operation) == Int(32) ? 64 : 32), value);
  };
  const Expr rest = fused_multiply_add(work(in[1]), work(Expr(beta)), unreassociated(work(Expr(gamma))));
  Expr sum = fused_multiply_add(work(in[0]), work(Expr(alpha)), unreassociated(rest));
  if (is_huge(Expr(std::abs(alpha) + std::abs(beta) + std::abs(gamma)))) return strict_float(sum);
  // `saturate` would make the sum strict, for the sake of a NaN that integers cannot give.
  const bool small = result_type(operation).bits() < 32 && !in[0].type().is_float() && !in[1].type().is_float();
  if (!small) return sum;
  const int bits = std::max(in[0].type().bits(), in[1].type().bits());
  const bool modest = std::ldexp(std::abs(alpha) + std::abs(beta), bits) + std::abs(gamma) < 1e6;
  return nearest_integer(modest ? sum : Halide::clamp(sum, -1e5F, 1e5F));
}

Expr blend(const Operation& operation, In in) {
  const Halide::Type work = Float(result_type(operation) == Int(32) ? 64 : 32);
  const Expr weight = saturate(work, in[2]);
  return strict_float((saturate(work, in[0]) * weight) + (saturate(work, in[1]) * (1 - weight)));
}

Expr rescaled(const Operation& operation, const Expr& a, const Expr& scale, const Expr& offset) {
  const Halide::Type work = Float(a.type() == Int(32) || result_type(operation) == Int(32) ? 64 : 32);
  if (is_const_zero(offset)) return strict_float(saturate(work, a) * saturate(work, scale));
  return fused_multiply_add(saturate(work, a), saturate(work, scale), saturate(work, offset));
}

Expr cast_element(const Operation& operation, In in) {
  const double scale = operation.params.number("scale");
  const double offset = operation.params.number("offset");
  if (scale == 1 && offset == 0) return in[0];
  if (!result_type(operation).is_float())
    if (const auto quick = in_fixed_point(in, {scale}, offset)) return *quick;
  return rescaled(operation, in[0], Expr(scale), Expr(offset));
}

void rescale(const NodeBuilder& node) {
  const Pixels in = node.image(0);
  const Halide::ImageParam terms = node.tensor(1);
  const Halide::Type type = result_type(node.operation());
  node.emit(in.mapped([&](Expr a) { return saturate(type, rescaled(node.operation(), a, terms(0), terms(1))); }, 3));
}

/// The odd polynomial that OpenCV fits to the arc tangent, so that both backends err alike.
Expr phase(const Operation& operation, In in) {
  const Expr x = saturate(Float(32), in[0]);
  const Expr y = saturate(Float(32), in[1]);
  // In this order, a NaN in either reaches the ratio.
  const Expr ratio =
      strict_float(lesser(Halide::abs(x), Halide::abs(y)) / (greater(Halide::abs(y), Halide::abs(x)) + 2.220446e-16F));
  Expr angle = 0.F;
  for (const double term : {-0.04432655554792128, 0.1555786518463281, -0.3258083974640975, 0.9997878412794807})
    angle = (angle * (ratio * ratio)) + static_cast<float>(term * 180 / std::numbers::pi);
  angle *= ratio;
  angle = Halide::select(Halide::abs(x) >= Halide::abs(y), angle, 90 - angle);
  angle = Halide::select(x < 0, 180 - angle, angle);
  angle = Halide::select(y < 0, 360 - angle, angle);
  return operation.params.flag("degrees") ? angle : angle * static_cast<float>(std::numbers::pi / 180);
}

/// Folds the angle into a quarter turn either side of zero, where Taylor's series to the 11th power is as good as f32.
Expr sine(const Operation& operation, const Expr& angle, bool cosine) {
  const auto per_unit = static_cast<float>(operation.params.flag("degrees") ? 1 / 360.0 : std::numbers::inv_pi / 2);
  const Expr turns = strict_float(angle * per_unit);
  const Expr part = strict_float(turns - Halide::round(turns));
  const Expr folded = cosine ? 0.25F - Halide::abs(part) : Halide::max(Halide::min(part, 0.5F - part), -0.5F - part);
  const Expr x = folded * static_cast<float>(2 * std::numbers::pi);
  Expr series = 1.F;
  for (int n = 10; n > 0; n -= 2) series = 1 - (series * (x * x) * (1.F / static_cast<float>(n * (n + 1))));
  return x * series;
}

/// Halide's own takes NaN and large numbers for small ones.
Expr exponential(const Expr& x) {
  const Expr beyond = strict_float(greater(x, 0.F) * std::numeric_limits<float>::max());
  return Halide::select(strict_float(Halide::abs(x) < 128), Halide::exp(x), beyond);
}

/// Halide's own takes infinity and NaN for large numbers. The root has the right value for those, and for negatives.
Expr logarithm(const Expr& x) {
  const Expr finite = (Halide::reinterpret(Int(32), x) & 0x7fffffff) < 0x7f800000;
  return strict_float(Halide::select(finite, Halide::log(x), Halide::sqrt(x)));
}

/// With the special cases of C's `pow`, which Halide calls only for f64.
Expr power(const Expr& a, const Expr& b) {
  if (a.type().bits() == 64) return Halide::pow(a, b);
  const Expr size = Halide::abs(a);
  const Expr whole = Halide::floor(b) == b;
  const Expr odd = whole && Halide::floor(b / 2) != b / 2;
  const Expr unsigned_power = Halide::select(b == 0 || size == 1, 1.F, exponential(logarithm(size) * b));
  const Expr has_no_root = a < 0 && size < std::numeric_limits<float>::infinity() && !whole;
  const Expr negative = Halide::reinterpret(Int(32), a) < 0 && odd;
  return strict_float(Halide::select(has_no_root, std::numeric_limits<float>::quiet_NaN(), negative,
                                     unsigned_power * -1, unsigned_power));
}

Expr pixel_math(const Operation& operation, In in) {
  using tensors::Symbol;
  const Symbol symbol = tensors::symbol_of(operation.params);
  const Halide::Type work = Float(result_type(operation) == Int(32) ? 64 : 32);
  const Expr a = saturate(work, in.front());
  const Expr b = saturate(work, in.back());
  if (symbol == Symbol::log) return logarithm(a);
  if (symbol == Symbol::floor) return Halide::floor(a);
  if (symbol == Symbol::power) return power(a, b);
  // As in `divide`, the product hides a divisor of zero from Halide.
  const Expr quotient = Halide::floor(a / (b * 1));
  const Expr result = symbol == Symbol::floor_divide ? quotient : a - (quotient * b);
  return strict_float(result_type(operation).is_float() ? result : Halide::select(b == 0, 0, result));
}

const bool added = [] {
  add_elementwise("pixel_math", pixel_math, 16);
  add_elementwise("add", add);
  add_elementwise("subtract", subtract);
  add_elementwise("abs_diff", abs_diff);
  add_emitter({.op = "multiply",
               .define =
                   [](const NodeBuilder& node) {
                     emit_elementwise(node, [&](const Operation& operation, In in) {
                       return multiply(operation, in, node.stages().on_device());
                     });
                   },
               .supports = gives_image});
  add_elementwise("divide", divide, 6);
  add_elementwise("min", extreme<lesser>);
  add_elementwise("max", extreme<greater>);
  add_elementwise("add_weighted", add_weighted, 4);
  add_elementwise("blend", blend, 4);
  add_elementwise("cast", cast_element, 2);
  add_emitter({.op = "rescale", .define = rescale, .supports = gives_image});
  add_elementwise("sqrt", [](const Operation&, In in) { return strict_float(Halide::sqrt(in[0])); }, 6);
  add_elementwise("exp", [](const Operation&, In in) { return exponential(in[0]); }, 16);
  const auto magnitude = [](const Operation&, In in) {
    const Expr x = saturate(Float(32), in[0]);
    const Expr y = saturate(Float(32), in[1]);
    return Halide::sqrt(fused_multiply_add(x, x, strict_float(y * y)));
  };
  add_elementwise("magnitude", magnitude, 8);
  add_elementwise("phase", phase, 20);
  add_elementwise("sin", [](const Operation& operation, In in) { return sine(operation, in[0], false); }, 16);
  return add_elementwise("cos", [](const Operation& operation, In in) { return sine(operation, in[0], true); }, 16);
}();

}  // namespace
}  // namespace skerry::halide
