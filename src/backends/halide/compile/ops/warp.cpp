// Warps and `remap`. Each output pixel mixes a square of 1, 2 or 4 source pixels a side, and each row of that square is
// gathered as one run. A run that would cross the border is moved inside, and the taps' weights move to the pixels that
// stand for them. With a replicated border, a linear sample at x = -0.25 reads columns 0 and 1, with weights 1 and 0.

#include "backends/halide/compile/gather.hpp"
#include "backends/halide/compile/instructions.hpp"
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

/// The place inside the picture that stands for `at`. Floats find the remainder, since vectors cannot divide integers.
Expr place_inside(const Expr& at, const Expr& length, Border::Mode mode) {
  if (mode == Border::Mode::constant || mode == Border::Mode::replicate) return Halide::clamp(at, 0, length - 1);
  const int repeated = mode == Border::Mode::reflect ? 1 : 0;
  const Expr period = mode == Border::Mode::wrap ? length : Halide::max(2 * (length - 1 + repeated), 1);
  const Expr phase = at - (period * cast<int>(Halide::floor((at + 0.5F) * strict_float(1.F / period))));
  return Halide::clamp(mode == Border::Mode::wrap ? phase : Halide::min(phase, period - repeated - phase), 0,
                       length - 1);
}

/// A pixel's taps along one axis.
struct Window {
  /// The source's columns or rows, and for each its weight, and whether any tap stands on it.
  std::vector<Expr> places;
  std::vector<Expr> weights;
  std::vector<Expr> used;
  /// The weight of the taps that lie in a constant border, and whether there are any.
  Expr outside;
  Expr leaves;
};

/// Linear weights are whole 32nds.
Window window_at(const Expr& position, int bits, int taps, const Expr& length, Border::Mode border) {
  // OpenCV holds whole positions in 16 bits.
  const Expr first = Halide::clamp(position >> bits, -32768, 32767) - ((taps - 1) / 2);
  const Expr fraction = position & 31;
  Window window;
  if (taps == 4)
    window.weights = cubic_weights(fraction / 32.0F);
  else
    window.weights = taps == 2 ? std::vector{32 - fraction, fraction} : std::vector{Expr(1)};
  const Expr zero = cast(window.weights[0].type(), 0);
  window.outside = zero;
  window.leaves = Halide::Internal::const_false();
  for (int tap = 0; tap < taps; ++tap) {
    window.places.push_back(place_inside(first + tap, length, border));
    window.used.push_back(border == Border::Mode::constant ? window.places[tap] == first + tap
                                                           : Halide::Internal::const_true());
    window.outside += Halide::select(window.used[tap], zero, window.weights[tap]);
    window.leaves = window.leaves || !window.used[tap];
    window.weights[tap] = Halide::select(window.used[tap], window.weights[tap], zero);
  }
  return window;
}

/// The same taps, as a run of neighbours inside the source.
Window as_run(const Window& given, const Expr& length) {
  const auto taps = static_cast<int>(given.places.size());
  const Expr least = fold(given.places, [](const Expr& a, const Expr& b) { return Halide::min(a, b); });
  const Expr first = Halide::max(Halide::min(least, length - taps), 0);
  Window run = given;
  for (int k = 0; k < taps; ++k) {
    run.places[k] = first + k;
    run.weights[k] = cast(given.weights[0].type(), 0);
    run.used[k] = Halide::Internal::const_false();
    for (int tap = 0; tap < taps; ++tap) {
      run.weights[k] += Halide::select(given.places[tap] == first + k, given.weights[tap], 0);
      run.used[k] = run.used[k] || (given.places[tap] == first + k && given.used[tap]);
    }
  }
  return run;
}

/// `pixel` is by row and column of the square.
Expr mixed(const Window& columns, const Window& rows, const std::function<Expr(int, int)>& pixel, const Expr& outside) {
  const Halide::Type type = outside.type();
  const auto taps = static_cast<int>(rows.places.size());
  if (taps == 1) return Halide::select(columns.used[0] && rows.used[0], cast(type, pixel(0, 0)), outside);
  const int one = taps == 2 ? 32 : 1;
  // A weight of 0 would not hide a NaN.
  const auto where = [&](const Expr& holds, const Expr& term) {
    return type.is_float() ? Halide::select(holds, term, 0) : term;
  };
  std::vector<Expr> terms;
  for (int row = 0; row < taps; ++row)
    for (int column = 0; column < taps; ++column)
      terms.push_back(where(columns.used[column] && rows.used[row],
                            (columns.weights[column] * rows.weights[row]) * pixel(row, column)));
  if (!Halide::Internal::is_const_zero(outside)) {
    const Expr share = (one * (columns.outside + rows.outside)) - (columns.outside * rows.outside);
    terms.push_back(where(columns.leaves || rows.leaves, share * cast(pixel(0, 0).type(), outside)));
  }
  const Expr sum = fold(terms, [](const Expr& a, const Expr& b) { return a + b; });
  if (!sum.type().is_float()) return cast(type, descale(sum, 10));
  return saturate(type, sum / (one * one));
}

/// `positions` gives the x and y to read.
Pixels sample_at(const NodeBuilder& node, const Layers& positions) {
  const int taps = point_taps(parse_interpolation(node.params().text("interpolation")));
  const Border::Mode border = border_of(node.params()).mode;
  const Pixels source = node.image(0);
  const Halide::ImageParam memory = node.buffer(0);
  // The two ends of a wrapped row are no neighbours in memory.
  const int runs = border == Border::Mode::wrap ? taps : 1;
  const int run_length = taps / runs;
  const auto windows_at = [&](const Expr& x, const Expr& y) {
    const Window columns = window_at(x, fraction_bits(node), taps, source.width, border);
    return std::pair{run_length > 1 ? as_run(columns, source.width) : columns,
                     window_at(y, fraction_bits(node), taps, source.height, border)};
  };

  const RowStages stages(node.stages(), node.width());
  const Func located = stages.compute([&](Expr x, Expr y) {
    std::vector<Expr> layers = positions(x, y);
    const auto [columns, rows] = windows_at(layers[0], layers[1]);
    for (const Expr& row : rows.places)
      for (int run = 0; run < runs; ++run)
        layers.push_back((columns.places[run] * source.channels) + (row * memory.dim(1).stride()));
    return layers;
  });
  const Gathered gathered = stages.gather(memory, run_length * source.channels, [&](Expr x, Expr y) {
    std::vector<Expr> starts(taps * runs);
    for (int k = 0; k < taps * runs; ++k) starts[k] = located(x, y, 2 + k);
    return starts;
  });

  const std::vector<double> outside = per_channel(node.params().numbers("value"), source.channels, "value");
  Pixels pixels = Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    const auto [columns, rows] = windows_at(located(x, y, 0), located(x, y, 1));
    std::vector<Expr> channels(source.channels);
    for (int c = 0; c < source.channels; ++c) {
      const auto pixel = [&](int row, int column) {
        return gathered(x, y, (row * runs) + (column / run_length), (column % run_length * source.channels) + c);
      };
      channels[c] = mixed(columns, rows, pixel,
                          saturate(source.type(), Expr(border == Border::Mode::constant ? outside[c] : 0.0)));
    }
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

/// Near the horizon a position grows without end. OpenCV saturates it to 32 bits, and still uses its fraction.
Expr saturated_position(const Expr& position) {
  const Expr most = cast<double>(Halide::Int(32).max());
  const Expr least = cast<double>(Halide::Int(32).min());
  const Expr below = strict_float(Halide::select(position < most, position, most));
  return cast<int>(nearest_integer(Halide::max(below, least)));
}

void define_perspective(const NodeBuilder& node) {
  const Halide::ImageParam m = node.table(perspective_table);
  node.emit(sample_at(node, [&](Expr x, Expr y) {
    // OpenCV adds a block's first column and the rest apart, and the order decides how halves are rounded.
    const Expr block = cast<float>(1024 / Halide::clamp(node.height(), 1, 16));
    const Expr first = cast<double>(Halide::floor((x + 0.5F) * strict_float(1 / block)) * block);
    const auto row = [&](int i) {
      return strict_float((m(i, 0) * first) + (m(i + 1, 0) * cast<double>(y)) + m(i + 2, 0) +
                          (m(i, 0) * (cast<double>(x) - first)));
    };
    const Expr scale =
        strict_float(Halide::select(row(6) == 0, Expr(0.0), Expr(1.0 * (1 << fraction_bits(node))) / row(6)));
    return std::vector{saturated_position(strict_float(row(0) * scale)),
                       saturated_position(strict_float(row(3) * scale))};
  }));
}

/// What is not a number, or too large for 32 bits, becomes the least of them, as in OpenCV.
Expr rounded_position(const Expr& position) {
  const Expr fits = strict_float(Halide::abs(position) < 0x1p31F);
  return cast<int>(Halide::select(fits, Halide::round(position), -0x1p31F));
}

void define_remap(const NodeBuilder& node) {
  const auto position = [&](std::size_t input) {
    const Pixels map = node.image(input);
    const auto scaled = [&](Expr x, Expr y) {
      return rounded_position(strict_float(map.element(x, y) * (1 << fraction_bits(node))));
    };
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

}  // namespace
}  // namespace skerry::halide
