#include "backends/halide/compile/ops/planar_yuv.hpp"

#include "ops/color.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;

constexpr int bits = YuvDecoding::fraction_bits;

/// U (0) or V (1), with a sample for each column of the picture. They are doubled in memory because a vector may start
/// at an odd column, from where Halide would fetch x / 2 lane by lane.
Pixels wide_chroma(const NodeBuilder& node, int which) {
  const PixelFormat& format = node.operation().inputs[0].format();
  const bool paired = format.color == Color::nv12;
  Pixels plane = node.image(0, paired ? 1 : 1 + which);
  if (subsampling(format, 1).width == 1) return plane;
  const Pixels doubled = Pixels::by_pixel(
      plane.width, plane.height, [&](Expr x, Expr y) { return std::vector<Expr>(2, plane(x, y, paired ? which : 0)); });
  return node.stages().keep(doubled, Keep::row);
}

}

Pixels decode_yuv(const NodeBuilder& node, const PixelFormat& to) {
  const PixelFormat& format = node.operation().inputs[0].format();
  const YuvDecoding decoding(format);
  const Pixels luma = node.image(0);
  const std::array chroma{wide_chroma(node, 0), wide_chroma(node, 1)};
  const auto sample = [&](const Expr& value) {
    return cast<int>(format.dtype == DType::u16 ? Halide::min(value, 1023) : value);
  };
  Pixels pixels = Pixels::by_pixel(luma.width, luma.height, [&](Expr x, Expr y) {
    const Expr row = y / subsampling(format, 1).height;
    const std::array above_zero{Halide::max(sample(luma(x, y, 0)) - decoding.luma_zero, 0),
                                sample(chroma[0].element(x, row)) - decoding.chroma_zero,
                                sample(chroma[1].element(x, row)) - decoding.chroma_zero};
    std::vector<Expr> channels(3);
    for (int primary = 0; primary < 3; ++primary) {
      Expr sum = 1 << (bits - 1);
      for (std::size_t i = 0; i < 3; ++i) sum += above_zero[i] * decoding.fixed[primary][i];
      channels[channel_of(to, primary)] = Halide::saturating_cast<std::uint8_t>(sum >> bits);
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
    return cast<std::uint8_t>(sum >> bits);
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
