#include "backends/halide/compile/gather.hpp"
#include "backends/halide/compile/ops/point_filter.hpp"
#include "backends/halide/compile/windows.hpp"
#include "backends/halide/load/warp_tables.hpp"
#include "ops/image_rules.hpp"
#include "ops/taps.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;
using Halide::strict_float;

/// Positions are integers: whole pixels for nearest, and else with this many bits of fraction, as in OpenCV.
int fraction_bits(const NodeBuilder& node) { return node.params().text("interpolation") == "nearest" ? 0 : 5; }

/// What is not a number lands outside the picture.
Expr fixed(const Expr& position) {
  const Expr far = cast(position.type(), 1 << 21);
  return cast<int>(nearest_integer(Halide::min(strict_float(Halide::select(position > -far, position, -far)), far)));
}

/// The place inside the picture that stands for `at`. Floats find the remainder, since vectors cannot divide integers.
Expr place_inside(const Expr& at, const Expr& length, Border::Mode mode) {
  if (mode == Border::Mode::constant || mode == Border::Mode::replicate) return Halide::clamp(at, 0, length - 1);
  const int repeated = mode == Border::Mode::reflect ? 1 : 0;
  const Expr period = mode == Border::Mode::wrap ? length : Halide::max(2 * (length - 1 + repeated), 1);
  const Expr phase = at - (period * cast<int>(Halide::floor((at + 0.5F) / period)));
  return Halide::clamp(mode == Border::Mode::wrap ? phase : Halide::min(phase, period - repeated - phase), 0,
                       length - 1);
}

/// A square of pixels, row after row, mixed for a position that lies this many 32nds past its middle.
Expr mixed(const std::vector<Expr>& values, const Expr& horizontal, const Expr& vertical, Halide::Type type) {
  if (values.size() == 1) return cast(type, values[0]);
  if (values.size() == 4) {
    const auto mix = [&](const Expr& a, const Expr& b, const Expr& share) { return (a * (32 - share)) + (b * share); };
    const Expr sum = mix(mix(values[0], values[1], horizontal), mix(values[2], values[3], horizontal), vertical);
    return cast(type, sum.type().is_float() ? sum / 1024 : (sum + 512) >> 10);
  }
  const std::array weights{cubic_weights(horizontal / 32.0F), cubic_weights(vertical / 32.0F)};
  Expr sum = 0.0F;
  for (std::size_t row = 0; row < 4; ++row) {
    Expr along = 0.0F;
    for (std::size_t column = 0; column < 4; ++column) along += weights[0][column] * values[(4 * row) + column];
    sum += weights[1][row] * along;
  }
  return saturate(type, sum);
}

/// `positions` gives the x and y to read.
Pixels sample_at(const NodeBuilder& node, const Layers& positions) {
  const int bits = fraction_bits(node);
  const int taps = point_taps(parse_interpolation(node.params().text("interpolation")));
  const Border::Mode border = border_of(node.params()).mode;
  const Pixels source = node.image(0);
  const Halide::ImageParam memory = node.buffer(0);
  const RowStages rows(node.stages(), node.width());
  const Func position = rows.compute(positions);
  const auto place = [&](const Expr& x, const Expr& y, int tap) {
    // OpenCV holds whole positions in 16 bits.
    const auto first = [&](int axis) {
      return Halide::clamp(position(x, y, axis) >> bits, -32768, 32767) - ((taps - 1) / 2);
    };
    return std::pair{first(0) + (tap % taps), first(1) + (tap / taps)};
  };
  const auto each_tap = [&](const std::function<Expr(int)>& value) {
    std::vector<Expr> values(taps * taps);
    for (int tap = 0; tap < taps * taps; ++tap) values[tap] = value(tap);
    return values;
  };
  const Func start = rows.compute([&](Expr x, Expr y) {
    return each_tap([&](int tap) {
      const auto [column, row] = place(x, y, tap);
      return (place_inside(column, source.width, border) * source.channels) +
             (place_inside(row, source.height, border) * memory.dim(1).stride());
    });
  });
  const Gathered gathered = rows.gather(memory, source.channels, [&](Expr x, Expr y) {
    return each_tap([&](int tap) -> Expr { return start(x, y, tap); });
  });

  const std::vector<double> outside = per_channel(node.params().numbers("value"), source.channels, "value");
  const auto channel = [&](const Expr& x, const Expr& y, int c) {
    const std::vector<Expr> values = each_tap([&](int tap) {
      Expr value = gathered(x, y, tap, c);
      if (border != Border::Mode::constant) return value;
      const auto [column, row] = place(x, y, tap);
      return Halide::select(column >= 0 && column < source.width && row >= 0 && row < source.height, value,
                            cast(value.type(), saturate(source.type(), Expr(outside[c]))));
    });
    return mixed(values, position(x, y, 0) & 31, position(x, y, 1) & 31, source.type());
  };
  Pixels pixels = Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    std::vector<Expr> channels(source.channels);
    for (int c = 0; c < source.channels; ++c) channels[c] = channel(x, y, c);
    return channels;
  });
  pixels.cost = 5 * taps * taps;
  return pixels;
}

void define_affine(const NodeBuilder& node) {
  const int spare = 10 - fraction_bits(node);
  const auto position = [&](const Expr& x, const Expr& y, int axis) {
    return (node.table(affine_column_table)(x, axis) + node.table(affine_row_table)(y, axis) + (1 << (spare - 1))) >>
           spare;
  };
  node.emit(sample_at(node, [&](Expr x, Expr y) { return std::vector{position(x, y, 0), position(x, y, 1)}; }));
}

void define_perspective(const NodeBuilder& node) {
  const Halide::ImageParam m = node.table(perspective_table);
  node.emit(sample_at(node, [&](Expr x, Expr y) {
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
    // Kept, because the stages that follow overrun the last column.
    return node.stages().keep(Pixels::by_element(map.width, map.height, 1, scaled), Keep::row);
  };
  const std::array maps{position(1), position(2)};
  node.emit(sample_at(node, [&](Expr x, Expr y) { return std::vector{maps[0](x, y, 0), maps[1](x, y, 0)}; }));
}

Reads anywhere(const Operation& /*operation*/) { return Reads::anywhere; }

const bool added = add_emitter({"warp_affine", define_affine, {}, anywhere}) &&
                   add_emitter({"warp_perspective", define_perspective, {}, anywhere}) &&
                   add_emitter({"remap", define_remap, {}, anywhere});

}
}
