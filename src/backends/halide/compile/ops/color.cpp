#include "ops/color.hpp"

#include <cmath>

#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/ops/lab.hpp"
#include "backends/halide/compile/ops/planar_yuv.hpp"

// The integer constants and their rounding are OpenCV's.

namespace skerry::halide {
namespace {

using Halide::cast;
using Triple = std::array<Expr, 3>;

Expr weighted(const Triple& values, Halide::Type type, std::array<int, 3> weights) {
  return (cast(type, values[0]) * weights[0]) + (cast(type, values[1]) * weights[1]) +
         (cast(type, values[2]) * weights[2]);
}

/// A weighted mean of bytes, rounded, whose weights add up to 2^bits. The weights' high and low bytes apart keep the
/// sum within 16 bits.
Expr mean_of_bytes(const Triple& rgb, std::array<int, 3> weights, int bits, const Halide::Target& target) {
  // The instruction takes signed bytes, and at most 128 for a pair. So green goes with each of the others.
  std::vector<double> high;
  std::vector<double> low;
  const int beside_blue = weights[1] / 512 * 256;
  for (const int weight : {weights[0], weights[1] - beside_blue, weights[2], beside_blue}) {
    high.push_back(std::floor((weight + 128) / 256.0));
    low.push_back(weight - (256 * high.back()));
  }
  const std::vector terms{rgb[0], rgb[1], rgb[2], rgb[1]};
  const auto upper = dot_in_pairs(target, Halide::UInt(16), terms, high);
  const auto lower = dot_in_pairs(target, Halide::UInt(16), terms, low);
  const auto [r, g, b] = weights;
  const Expr sum = upper && lower ? *upper + cast<std::uint16_t>(cast<std::int16_t>(*lower) >> 8)
                                  : weighted(rgb, Halide::UInt(16), {r / 256, g / 256, b / 256}) +
                                        (weighted(rgb, Halide::UInt(16), {r % 256, g % 256, b % 256}) >> 8);
  return cast<std::int16_t>(descale(sum, bits - 8));
}

Expr to_gray(const Triple& rgb, const Halide::Target& target = {}) {
  const Halide::Type type = rgb[0].type();
  if (type.is_float()) return (rgb[2] * 0.114F) + (rgb[1] * 0.587F) + (rgb[0] * 0.299F);
  constexpr std::array weights{9798, 19235, 3735};
  return narrow(type, type.bits() == 16 ? descale(weighted(rgb, Halide::UInt(32), weights), 15)
                                        : mean_of_bytes(rgb, weights, 15, target));
}

/// A difference of levels times a weight with 14 binary places, rounded. For bytes it is an i16.
Expr scaled(const Expr& difference, int weight) {
  if (difference.type().bits() == 32) return descale(difference * weight, 14);
  const int excess = weight > 32767 ? 2 : 1;
  return rounded_product(difference * (2 * excess), cast<std::int16_t>(weight / excess));
}

Triple to_yuv(const Triple& rgb, const Halide::Target& target) {
  const Halide::Type type = rgb[0].type();
  if (type.is_float()) {
    const Expr gray = to_gray(rgb);
    return {gray, ((rgb[2] - gray) * 0.492F) + 0.5F, ((rgb[0] - gray) * 0.877F) + 0.5F};
  }
  constexpr std::array weights{4899, 9617, 1868};
  const Expr luma =
      type.bits() == 8 ? mean_of_bytes(rgb, weights, 14, target) : descale(weighted(rgb, Halide::Int(32), weights), 14);
  const auto chroma = [&](const Expr& primary, int weight) {
    return saturate(type, scaled(cast(luma.type(), primary) - luma, weight) + (1 << (type.bits() - 1)));
  };
  return {narrow(type, luma), chroma(rgb[2], 8061), chroma(rgb[0], 14369)};
}

Triple from_yuv(const Triple& yuv, const Halide::Target& target) {
  const Halide::Type type = yuv[0].type();
  if (type.is_float()) {
    const auto primary = [&](float u, float v) { return yuv[0] + ((yuv[1] - 0.5F) * u) + ((yuv[2] - 0.5F) * v); };
    return {primary(0, 1.140F), primary(-0.395F, -0.581F), primary(2.032F, 0)};
  }
  const Halide::Type work = Halide::Int(2 * type.bits());
  const Expr u = cast(work, yuv[1]) - (1 << (type.bits() - 1));
  const Expr v = cast(work, yuv[2]) - (1 << (type.bits() - 1));
  const Expr both = dot_in_pairs(target, Halide::Int(32), {u, v}, {-6472, -9519})
                        .value_or((cast<int>(u) * -6472) + (cast<int>(v) * -9519));
  const auto primary = [&](const Expr& chroma) { return saturate(type, cast(work, yuv[0]) + chroma); };
  return {primary(scaled(v, 18678)), primary(narrow(work, descale(both, 14))), primary(scaled(u, 33292))};
}

/// The hue is in degrees, and the saturation at most 1.
Triple to_float_hsv(const Triple& rgb) {
  const auto& [red, green, blue] = rgb;
  constexpr float tiny = std::numeric_limits<float>::epsilon();
  const Expr value = Halide::max(red, green, blue);
  const Expr spread = Halide::strict_float(value - Halide::min(red, green, blue));
  const Expr step = Halide::strict_float(60 / (spread + tiny));
  const Expr hue = Halide::select(value == red, (green - blue) * step, value == green, ((blue - red) * step) + 120,
                                  ((red - green) * step) + 240);
  return {Halide::select(hue < 0, hue + 360, hue), Halide::strict_float(spread / (Halide::abs(value) + tiny)), value};
}

Triple from_float_hsv(const Triple& hsv) {
  const auto primary = [&](int sixths) {
    const Expr turns = (hsv[0] + (60 * sixths)) / 360;
    const Expr hue = 6 * (turns - Halide::floor(turns));
    return hsv[2] * (1 - (hsv[1] * Halide::clamp(Halide::min(hue, 4 - hue), 0, 1)));
  };
  return {primary(5), primary(3), primary(1)};
}

Triple to_hsv(const Triple& rgb) {
  if (rgb[0].type().is_float()) return to_float_hsv(rgb);
  const auto& [red, green, blue] = rgb;
  const Expr value = Halide::max(red, green, blue);
  const Expr spread = value - Halide::min(red, green, blue);
  const auto share = [](const Expr& number, int factor, const Expr& divisor) {
    const Expr ratio =
        Halide::strict_float(static_cast<float>(factor << 12) / cast<float>(cast<int>(Halide::max(divisor, 1))));
    return narrow(Halide::Int(16), descale(cast<int>(number) * nearest_integer(ratio), 12));
  };
  const auto hue_from = [&](const Expr& a, const Expr& b, int sixths) {
    return cast<std::int16_t>(a) - cast<std::int16_t>(b) + (cast<std::int16_t>(spread) * sixths);
  };
  const Expr hue = share(Halide::select(value == red, hue_from(green, blue, 0), value == green, hue_from(blue, red, 2),
                                        hue_from(red, green, 4)),
                         30, spread);
  return {narrow(value.type(), Halide::select(hue < 0, hue + 180, hue)),
          narrow(value.type(), share(spread, 255, value)), value};
}

Triple from_hsv(const Triple& hsv) {
  if (hsv[0].type().is_float()) return from_float_hsv(hsv);
  const auto primary = [&](int sixths) {
    const Expr shifted = cast<std::int16_t>(hsv[0]) + (30 * sixths);
    const Expr hue = Halide::select(shifted >= 360, shifted - 360, shifted >= 180, shifted - 180, shifted);
    const Expr depth = Halide::clamp(Halide::min(hue, 120 - hue), 0, 30) * cast<std::int16_t>(hsv[1]);
    return narrow(Halide::UInt(8), cast<int>((cast<float>(hsv[2]) * (1 - (cast<float>(depth) / (30 * 255)))) + 0.5F));
  };
  return {primary(5), primary(3), primary(1)};
}

std::vector<Expr> convert_pixel(const std::vector<Expr>& given, const PixelFormat& from, const PixelFormat& to,
                                const Halide::Target& target) {
  if (from.color == to.color) return given;
  Triple rgb;
  if (direct_color(from.color))
    rgb = {given[channel_of(from, 0)], given[channel_of(from, 1)], given[channel_of(from, 2)]};
  else
    rgb = from.color == Color::hsv ? from_hsv({given[0], given[1], given[2]})
                                   : from_yuv({given[0], given[1], given[2]}, target);

  if (to.color == Color::gray) return {to_gray(rgb, target)};
  if (!direct_color(to.color)) {
    const Triple other = to.color == Color::hsv ? to_hsv(rgb) : to_yuv(rgb, target);
    return {other.begin(), other.end()};
  }
  const Expr opaque = to.dtype == DType::f32 ? 1.0F : type_of(to.dtype).max();
  std::vector<Expr> channels(to.channels, from.channels == 4 ? given[3] : opaque);
  for (int primary = 0; primary < 3; ++primary) channels[channel_of(to, primary)] = rgb[primary];
  return channels;
}

/// Bilinear. The outermost pixels repeat their neighbours.
Pixels demosaic(const NodeBuilder& node, BayerRed red) {
  const Border border{Border::Mode::replicate};
  const Pixels raw = node.bordered(0, border, 1);
  const PixelFormat& to = node.operation().output.format();
  const Pixels inner = Pixels::by_pixel(raw.width - 2, raw.height, [&](Expr column, Expr row) {
    const Expr x = column + 1;
    const Expr y = Halide::clamp(row, 1, raw.height - 2);
    const auto at = [&](int dx, int dy) { return cast(raw.type().widen(), raw(x + dx, y + dy, 0)); };
    const Expr horizontal = at(-1, 0) + at(1, 0);
    const Expr vertical = at(0, -1) + at(0, 1);
    const Expr corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
    const Expr red_column = (cast(raw.type().widen(), x) & 1) == red.x;
    const Expr red_row = y % 2 == red.y;
    const auto primary = [&](const Expr& own_column, const Expr& own_row) {
      return Halide::select(own_column, Halide::select(own_row, at(0, 0) * 4, vertical * 2), own_row, horizontal * 2,
                            corners);
    };
    const Triple fourfold{primary(red_column, red_row),
                          Halide::select(red_column == red_row, horizontal + vertical, at(0, 0) * 4),
                          primary(!red_column, !red_row)};
    std::vector<Expr> channels(3);
    for (int i = 0; i < 3; ++i) channels[channel_of(to, i)] = narrow(raw.type(), descale(fourfold[i], 2));
    return channels;
  });
  node.stages().add_halo(2);
  const Pixels kept = node.stages().keep_with_border(inner, Keep::row, border, 1);
  return Pixels::by_element(raw.width, raw.height, 3, [&](Expr i, Expr y) { return kept.element(i - 3, y); });
}

void define_conversion(const NodeBuilder& node) {
  const PixelFormat& to = node.operation().output.format();
  const PixelFormat from = PixelFormat::of(source_color(node.operation()));
  if (from.planar() && to.planar()) return repack_yuv(node);
  if (from.planar()) return node.emit(decode_yuv(node, to));
  if (to.planar()) return encode_yuv(node, from);
  if (const auto red = bayer_pattern(node.params())) return node.emit(demosaic(node, *red));
  const Pixels source = node.image(0);
  if (from.color != to.color && to.color == Color::lab) return node.emit(to_lab(node.stages(), source, from));
  if (from.color != to.color && from.color == Color::lab) return node.emit(from_lab(node.stages(), source, to));
  Pixels converted = Pixels::by_pixel(source.width, source.height, [&](Expr x, Expr y) {
    std::vector<Expr> given(source.channels);
    for (int c = 0; c < source.channels; ++c) given[c] = source(x, y, c);
    return convert_pixel(given, from, to, node.stages().target());
  });
  converted.cost = source.cost + (direct_color(from.color) && direct_color(to.color) ? 3 : 12);
  node.emit(converted);
}

Verdict supports_conversion(const Operation& operation) {
  const bool copies = operation.inputs[0].format().planar() && operation.output.format().planar();
  return copies ? Verdict::if_fused("alone, it only copies") : Verdict::yes();
}

const bool added = add_emitter({.op = "convert_color", .define = define_conversion, .supports = supports_conversion});

}
}
