#include "backends/halide/compile/ops/planar_yuv.hpp"

#include "backends/halide/compile/instructions.hpp"
#include "ops/color.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;

constexpr int bits = YuvDecoding::fraction_bits;

Expr sample_of(const PixelFormat& format, const Expr& value) {
  return format.dtype == DType::u16 ? Halide::min(value, 1023) : value;
}

/// What chroma and rounding add to each primary, for each column of the picture: the high half of that 32-bit number,
/// and then the most that can be added to its low half without a carry. Low halves are less 2^15, since
/// comparing unsigned numbers takes more instructions. They are doubled in memory because a vector may
/// start at an odd column, from where Halide would fetch x / 2 lane by lane.
std::vector<Pixels> chroma_terms(const NodeBuilder& node) {
  const PixelFormat& format = node.operation().inputs[0].format();
  const YuvDecoding decoding(format);
  const Pixels plane = node.image(0, 1);
  const auto chroma = [&](const Expr& x, const Expr& y, int which) {
    const Expr value = format.color == Color::nv12 ? plane(x, y, which) : node.image(0, 1 + which)(x, y, 0);
    return cast<int>(sample_of(format, value));
  };
  const int copies = subsampling(format, 1).width;
  std::vector<Pixels> terms;
  for (const std::array<int, 3>& weights : decoding.fixed) {
    for (const bool high : {true, false}) {
      terms.push_back(Pixels::by_pixel(plane.width, plane.height, [&](Expr x, Expr y) {
        const Expr term = as_written((chroma(x, y, 0) * weights[1]) + (chroma(x, y, 1) * weights[2]) +
                                     ((1 << (bits - 1)) - (decoding.chroma_zero * (weights[1] + weights[2]))));
        return std::vector<Expr>(copies, cast<std::int16_t>(high ? term >> 16 : term ^ 0x7FFF));
      }));
    }
  }
  return node.stages().keep_together(terms, Keep::row);
}

}  // namespace

// The sums have 32 bits, and are added in halves, of which a register holds twice as many.
Pixels decode_yuv(const NodeBuilder& node, const PixelFormat& to) {
  const PixelFormat& format = node.operation().inputs[0].format();
  const YuvDecoding decoding(format);
  const Pixels luma = node.image(0);
  const std::vector<Pixels> terms = chroma_terms(node);
  Pixels pixels = Pixels::by_pixel(luma.width, luma.height, [&](Expr x, Expr y) {
    const auto term = [&](int index) -> Expr { return terms[index].element(x, y / subsampling(format, 1).height); };
    const Expr level = cast<std::uint16_t>(
        Halide::saturating_sub(sample_of(format, luma(x, y, 0)), cast(luma.type(), decoding.luma_zero)));
    const int weight = decoding.fixed[0][0];
    const Expr fraction = Expr(static_cast<std::uint16_t>(weight));
    const Expr high = cast<std::int16_t>((level * (weight >> 16)) + Halide::mul_shift_right(level, fraction, 16));
    const Expr low = as_written(Halide::reinterpret<std::int16_t>((level * fraction) ^ 0x8000));
    std::vector<Expr> channels(3);
    for (int primary = 0; primary < 3; ++primary) {
      const Expr carry = Halide::select(low > term((2 * primary) + 1), cast<std::int16_t>(-1), cast<std::int16_t>(0));
      const Expr sum = as_written(high) + term(2 * primary) - as_written(carry);
      channels[channel_of(to, primary)] = Halide::saturating_cast<std::uint8_t>(sum >> (bits - 16));
    }
    return channels;
  });
  pixels.cost = 10;
  return pixels;
}

void repack_yuv(const NodeBuilder& node) {
  const bool paired = node.operation().inputs[0].format().color == Color::nv12;
  const auto emit_chroma = [&](const std::vector<int>& which) {
    node.emit(Pixels::by_pixel(node.width(1), node.height(1), [&](Expr x, Expr y) {
      std::vector<Expr> samples(which.size());
      for (std::size_t c = 0; c < which.size(); ++c)
        samples[c] = paired ? node.image(0, 1)(x, y, which[c]) : node.image(0, 1 + which[c])(x, y, 0);
      return samples;
    }));
  };
  node.emit(node.image(0));
  if (node.operation().output.format().color == Color::nv12) return emit_chroma({0, 1});
  emit_chroma({0});
  emit_chroma({1});
}

void encode_yuv(const NodeBuilder& node, const PixelFormat& from) {
  const auto mix = [&](const Pixels& pixels, const Expr& x, const Expr& y, std::array<int, 3> weights, int zero) {
    Expr sum = (zero << bits) + (1 << (bits - 1));
    for (int primary = 0; primary < 3; ++primary)
      sum += cast<int>(pixels(x, y, channel_of(from, primary))) * weights[primary];
    return narrow(Halide::UInt(8), sum >> bits);
  };
  const Pixels source = node.stored(0);
  node.emit(Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    return std::vector{mix(source, x, y, {269484, 528482, 102760}, 16)};
  }));

  // Every other column of a narrow picture reaches past its end, for which only a stage has room.
  const Pixels row = node.stages().keep(source, Keep::row);
  const auto emit_chroma = [&](const std::vector<std::array<int, 3>>& weights) {
    node.emit(Pixels::by_pixel(node.width(1), node.height(1), [&](Expr x, Expr y) {
      std::vector<Expr> channels(weights.size());
      for (std::size_t c = 0; c < weights.size(); ++c) channels[c] = mix(row, 2 * x, 2 * y, weights[c], 128);
      return channels;
    }));
  };
  constexpr std::array u{-155188, -305135, 460324};
  constexpr std::array v{460324, -385875, -74448};
  if (node.operation().output.format().color == Color::nv12) return emit_chroma({u, v});
  emit_chroma({u});
  emit_chroma({v});
}

}
