#include "backends/halide/compile/pixels.hpp"

namespace skerry::halide {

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
  if (type.is_float() || type.can_represent(from)) return Halide::cast(type, value);
  if (!from.is_float()) return Halide::saturating_cast(type, value);
  if (type.bits() >= 32) return Halide::saturating_cast(type, Halide::round(value));
  // Clamping first lets NaN become the least value, and leaves a plain conversion.
  const Expr least = Halide::cast(from, type.min());
  const Expr bounded =
      Halide::min(Halide::strict_float(Halide::select(value > least, value, least)), Halide::cast(from, type.max()));
  return Halide::cast(type, Halide::cast<std::int32_t>(Halide::round(bounded)));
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
