#include "backends/halide/compile/gather.hpp"
#include "ops/image_rules.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;
using Halide::strict_float;

/// Positions are integers: whole pixels for nearest, and else with this many bits of fraction, as in OpenCV.
int fraction_bits(const NodeBuilder& node) { return node.params().text("interpolation") == "nearest" ? 0 : 5; }

/// What is not a number lands outside the picture.
Expr fixed(const Expr& position) {
  const Expr far = cast(position.type(), 1 << 21);
  return cast<int>(Halide::round(Halide::min(strict_float(Halide::select(position > -far, position, -far)), far)));
}

/// `positions` gives the x and y to read.
Pixels sample_at(const NodeBuilder& node, const Layers& positions) {
  const int bits = fraction_bits(node);
  const int taps = bits == 0 ? 1 : 2;
  const Pixels source = node.image(0);
  const Halide::ImageParam memory = node.buffer(0);
  const RowStages rows(node.stages(), node.width());
  const Func position = rows.compute(positions);
  const auto place = [&](const Expr& x, const Expr& y, int tap) {
    return std::pair{(position(x, y, 0) >> bits) + (tap % taps), (position(x, y, 1) >> bits) + (tap / taps)};
  };
  const auto each_tap = [&](const std::function<Expr(int)>& value) {
    std::vector<Expr> values(taps * taps);
    for (int tap = 0; tap < taps * taps; ++tap) values[tap] = value(tap);
    return values;
  };
  const Func start = rows.compute([&](Expr x, Expr y) {
    return each_tap([&](int tap) {
      const auto [column, row] = place(x, y, tap);
      return (Halide::clamp(column, 0, source.width - 1) * source.channels) +
             (Halide::clamp(row, 0, source.height - 1) * memory.dim(1).stride());
    });
  });
  const Gathered gathered = rows.gather(memory, source.channels, [&](Expr x, Expr y) {
    return each_tap([&](int tap) -> Expr { return start(x, y, tap); });
  });

  const std::vector<double> outside = per_channel(node.params().numbers("value"), source.channels, "value");
  const auto mixed = [&](const Expr& x, const Expr& y, int c) {
    const std::vector<Expr> values = each_tap([&](int tap) {
      Expr value = gathered(x, y, tap, c);
      if (node.params().text("border") != "constant") return value;
      const auto [column, row] = place(x, y, tap);
      return Halide::select(column >= 0 && column < source.width && row >= 0 && row < source.height, value,
                            cast(value.type(), saturate(source.type(), Expr(outside[c]))));
    });
    if (taps == 1) return cast(source.type(), values[0]);
    const auto mix = [&](const Expr& a, const Expr& b, int axis) {
      const Expr share = position(x, y, axis) & 31;
      return (a * (32 - share)) + (b * share);
    };
    const Expr sum = mix(mix(values[0], values[1], 0), mix(values[2], values[3], 0), 1);
    return cast(source.type(), sum.type().is_float() ? sum / 1024 : (sum + 512) >> 10);
  };
  Pixels pixels = Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    std::vector<Expr> channels(source.channels);
    for (int c = 0; c < source.channels; ++c) channels[c] = mixed(x, y, c);
    return channels;
  });
  pixels.cost = 20;
  return pixels;
}

void define_affine(const NodeBuilder& node) {
  const int spare = 10 - fraction_bits(node);
  const auto position = [&](const Expr& x, const Expr& y, int axis) {
    return (node.table(0, Halide::Int(32))(x, axis) + node.table(1, Halide::Int(32))(y, axis) + (1 << (spare - 1))) >>
           spare;
  };
  node.give(sample_at(node, [&](Expr x, Expr y) { return std::vector{position(x, y, 0), position(x, y, 1)}; }));
}

void define_perspective(const NodeBuilder& node) {
  const Halide::ImageParam m = node.table(0, Halide::Float(64));
  node.give(sample_at(node, [&](Expr x, Expr y) {
    // OpenCV adds a block's first column and the rest apart, and the order decides how halves are rounded.
    const Expr block = cast<float>(1024 / Halide::clamp(node.height(), 1, 16));
    const Expr first = cast<double>(Halide::floor((x + 0.5F) / block) * block);
    const auto row = [&](int i) {
      return strict_float((m(i, 0) * first) + (m(i + 1, 0) * cast<double>(y)) + m(i + 2, 0) +
                          (m(i, 0) * (cast<double>(x) - first)));
    };
    const Expr scale =
        strict_float(Halide::select(row(6) == 0, Expr(0.0), Expr(1.0 * (1 << fraction_bits(node))) / row(6)));
    return std::vector{fixed(strict_float(row(0) * scale)), fixed(strict_float(row(3) * scale))};
  }));
}

void define_remap(const NodeBuilder& node) {
  const auto position = [&](std::size_t input) {
    const Pixels map = node.image(input);
    const auto scaled = [&](Expr x, Expr y) { return fixed(map.element(x, y) * (1 << fraction_bits(node))); };
    // Kept, because the stages that follow run on past the last column.
    return node.stages().keep(Pixels::by_element(map.width, map.height, 1, scaled), Keep::row);
  };
  const std::array maps{position(1), position(2)};
  node.give(sample_at(node, [&](Expr x, Expr y) { return std::vector{maps[0](x, y, 0), maps[1](x, y, 0)}; }));
}

Verdict supports_warp(const Operation& operation) {
  const std::string& border = operation.params.text("border");
  if (operation.params.text("interpolation") == "cubic") return Verdict::no("cubic warps are not fused");
  if (border != "constant" && border != "replicate")
    return Verdict::no("only constant and replicated borders are fused");
  return Verdict::yes();
}

Reads anywhere(const Operation& /*operation*/) { return Reads::anywhere; }

const bool added = add_lowering({"warp_affine", define_affine, supports_warp, anywhere}) &&
                   add_lowering({"warp_perspective", define_perspective, supports_warp, anywhere}) &&
                   add_lowering({"remap", define_remap, supports_warp, anywhere});

}
}
