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

/// A pixel's taps along one axis. Linear weights are whole 32nds.
struct Window {
  /// The source's column or row for each tap, or only for the first if the others follow it.
  std::vector<Expr> places;
  /// They are 0 for taps in a constant border.
  std::vector<Expr> weights;
};

Expr sum_of(const std::vector<Expr>& terms) { return fold(terms, std::plus<>()); }

Window window_at(const Expr& position, int taps, const Expr& length, Border::Mode border) {
  const Expr whole = taps == 1 ? position : position >> 5;
  // OpenCV holds whole positions in 16 bits, which shows where the picture repeats.
  const bool repeats = border != Border::Mode::constant && border != Border::Mode::replicate;
  const Expr first = (repeats ? Halide::clamp(whole, -32768, 32767) : whole) - ((taps - 1) / 2);
  const Expr fraction = position & 31;
  Window window;
  if (taps == 4)
    window.weights = cubic_weights(fraction / 32.0F);
  else
    window.weights = taps == 2 ? std::vector{32 - fraction, fraction} : std::vector{Expr(1)};
  for (int tap = 0; tap < taps; ++tap) {
    window.places.push_back(place_inside(first + tap, length, border));
    if (border == Border::Mode::constant)
      window.weights[tap] = Halide::select(window.places[tap] == first + tap, window.weights[tap], 0);
  }
  return window;
}

/// The same taps, as a run of neighbours inside the source.
Window as_run(const Window& given, const Expr& length) {
  const auto taps = static_cast<int>(given.places.size());
  const Expr least = fold(given.places, [](const Expr& a, const Expr& b) { return Halide::min(a, b); });
  Window run{{Halide::max(Halide::min(least, length - taps), 0)}};
  for (int k = 0; k < taps; ++k) {
    std::vector<Expr> shares(taps);
    for (int tap = 0; tap < taps; ++tap)
      shares[tap] = Halide::select(given.places[tap] == run.places[0] + k, given.weights[tap], 0);
    run.weights.push_back(sum_of(shares));
  }
  return run;
}

/// What `as_run` gives for a constant border, in far fewer operations: a pixel's weight follows from its distance.
Window run_by_distance(const Expr& position, int taps, const Expr& length) {
  const Expr first = Halide::clamp((position >> 5) - ((taps / 2) - 1), 0, Halide::max(length - taps, 0));
  Window run{{first}};
  for (int k = 0; k < taps; ++k) {
    // The least position must wrap round here.
    const Expr past = Halide::reinterpret<std::uint32_t>(position) - cast<std::uint32_t>(32 * (first + k));
    const Expr reach = 16 * taps;
    const Expr nearest = Halide::select(k < length, Expr(0U), cast<std::uint32_t>(reach));
    const Expr distance = Halide::abs(Halide::reinterpret<int>(past));
    const Expr bounded =
        cast<int>(Halide::min(k == 0 ? distance : Halide::max(distance, nearest), cast<std::uint32_t>(reach)));
    if (taps == 2) {
      run.weights.push_back(32 - as_written(bounded));
    } else {
      const std::vector<Expr> weights = cubic_weights((bounded & 31) / 32.F);
      run.weights.push_back(Halide::select(bounded < 32, weights[1], weights[0]));
    }
  }
  return run;
}

/// The two ends of a wrapped picture are no neighbours in memory.
Window taps_along(const Expr& position, int taps, const Expr& length, Border::Mode border) {
  if (taps > 1 && border == Border::Mode::constant) return run_by_distance(position, taps, length);
  if (taps == 2 && border == Border::Mode::replicate)
    return run_by_distance(Halide::clamp(position, 0, 32 * (length - 1)), taps, length);
  const Window window = window_at(position, taps, length, border);
  return taps == 1 || border == Border::Mode::wrap ? window : as_run(window, length);
}

/// One channel of a square, by row and column.
using Square = std::function<Expr(int row, int column)>;

Expr mix_linearly(const Halide::Target& target, const std::vector<Expr>& across, const std::vector<Expr>& down,
                  const Square& pixel, const Expr& outside) {
  Expr sum = 512 + ((1024 - (sum_of(across) * sum_of(down))) * cast<int>(outside));
  for (const int row : {0, 1}) {
    if (outside.type() == Halide::UInt(16))
      sum = as_written(sum + (((across[0] * pixel(row, 0)) + (across[1] * pixel(row, 1))) * down[row]));
    else
      sum = dot_of_halves(target, halves(pixel(row, 0), pixel(row, 1)), halves(across[0], across[1]) * down[row], sum);
  }
  return narrow(outside.type(), sum >> 10);
}

Expr mix_floats(std::vector<Expr> across, std::vector<Expr> down, const Square& pixel, const Expr& outside) {
  // A weight of 0 would not hide a NaN.
  const auto term = [&](const Expr& weight, const Expr& value) {
    return outside.type().is_float() ? Halide::select(weight != 0, weight * value, 0) : weight * cast<float>(value);
  };
  const auto taps = static_cast<int>(across.size());
  std::vector<Expr> rows(taps);
  for (int k = 0; taps == 2 && k < taps; ++k) {
    across[k] = strict_float(across[k] / 32.F);
    down[k] = strict_float(down[k] / 32.F);
  }
  for (int row = 0; row < taps; ++row) {
    std::vector<Expr> terms(taps);
    for (int column = 0; column < taps; ++column) terms[column] = term(across[column], pixel(row, column));
    rows[row] = term(down[row], sum_of(terms));
  }
  // Cubic weights at 32nds are exact, so this is 0 inside the picture.
  if (!Halide::Internal::is_const_zero(outside)) rows.push_back(term(1 - (sum_of(across) * sum_of(down)), outside));
  return saturate(outside.type(), sum_of(rows));
}

/// `positions` gives the x and y to read. They are compiled twice if `choice` is defined.
Pixels sample_at(const NodeBuilder& node, const Layers& positions, const Expr& choice = {}) {
  const int taps = point_taps(parse_interpolation(node.params().text("interpolation")));
  const Border::Mode border = border_of(node.params()).mode;
  const Pixels source = node.image(0);
  const Halide::ImageParam memory = node.buffer(0);
  const int side = border == Border::Mode::wrap ? 1 : taps;
  const int squares = (taps / side) * (taps / side);

  GatherLoops loops(node.stages(), node.columns_read().value_or(Columns{0, node.width()}));
  const Func located = loops.locate(
      [&](Expr x, Expr y) {
        const std::vector<Expr> position = positions(x, y);
        const Window across = taps_along(position[0], taps, source.width, border);
        const Window down = taps_along(position[1], taps, source.height, border);
        std::vector<Expr> layers;
        for (const Expr& row : down.places)
          for (const Expr& column : across.places)
            layers.push_back((column * source.channels) + (row * memory.dim(1).stride()));
        for (const Window& window : {across, down})
          for (const Expr& weight : window.weights) layers.push_back(Halide::reinterpret<int>(weight));
        return layers;
      },
      choice);
  const Gathered gathered =
      loops.gather({.plane = memory, .channels = source.channels, .layers = squares, .side = side});

  const std::vector<double> values = per_channel(node.params().numbers("value"), source.channels, "value");
  const Func mixed = loops.mix([&](Expr x, Expr y) {
    std::vector<Expr> across(taps);
    std::vector<Expr> down(taps);
    for (int tap = 0; tap < taps; ++tap) {
      const Halide::Type type = taps == 4 ? Halide::Float(32) : Halide::Int(32);
      across[tap] = Halide::reinterpret(type, located(x, y, squares + tap));
      down[tap] = Halide::reinterpret(type, located(x, y, squares + taps + tap));
    }
    std::vector<Expr> channels(source.channels);
    for (int c = 0; c < source.channels; ++c) {
      const Square pixel = [&](int row, int column) {
        return side == 1 ? gathered(x, y, (row * taps) + column, c)
                         : gathered(x, y, row, (column * source.channels) + c);
      };
      const Expr outside = saturate(source.type(), Expr(border == Border::Mode::constant ? values[c] : 0.0));
      if (taps == 1)
        channels[c] = Halide::select((across[0] & down[0]) != 0, cast(source.type(), pixel(0, 0)), outside);
      else if (taps == 2 && !source.type().is_float())
        channels[c] = mix_linearly(node.stages().target(), across, down, pixel, outside);
      else
        channels[c] = mix_floats(across, down, pixel, outside);
    }
    return channels;
  });
  return Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    std::vector<Expr> channels(source.channels);
    for (int c = 0; c < source.channels; ++c) channels[c] = mixed(x, y, c);
    return channels;
  });
}

void define_affine(const NodeBuilder& node) {
  const int spare = 10 - fraction_bits(node);
  const auto position = [&](const Expr& x, const Expr& y, int axis) {
    return descale(node.table(affine_column_table)(x, axis) + node.table(affine_row_table)(y, axis), spare);
  };
  node.emit(sample_at(node, [&](Expr x, Expr y) { return std::vector{position(x, y, 0), position(x, y, 1)}; }));
}

/// Near the horizon a position grows without end. OpenCV saturates it to 32 bits, and still uses its fraction.
Expr saturated_position(const Expr& position) {
  const Expr most = cast<double>(Halide::Int(32).max());
  const Expr least = cast<double>(Halide::Int(32).min());
  return cast<int>(nearest_integer(Halide::clamp(position, least, most)));
}

void define_perspective(const NodeBuilder& node) {
  const Halide::ImageParam m = node.table(perspective_table);
  // OpenCV adds a block's first column and the rest apart, and the order decides how halves are rounded. The usual
  // block holds whole vectors.
  const Expr usual = node.height() >= 16;
  const Layers positions = [&](Expr x, Expr y) {
    const Expr block = cast<float>(1024 / Halide::clamp(node.height(), 1, 16));
    const Expr first = Halide::select(usual, x / 64 * 64, cast<int>(Halide::floor((x + 0.5F) / block) * block));
    const auto row = [&](int i) {
      return strict_float((m(i, 0) * cast<double>(first)) + (m(i + 1, 0) * cast<double>(y)) + m(i + 2, 0) +
                          (m(i, 0) * cast<double>(x - first)));
    };
    const Expr scale =
        strict_float(Halide::select(row(6) == 0, Expr(0.0), Expr(1.0 * (1 << fraction_bits(node))) / row(6)));
    return std::vector{saturated_position(strict_float(row(0) * scale)),
                       saturated_position(strict_float(row(3) * scale))};
  };
  node.emit(sample_at(node, positions, usual));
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
    return Pixels::by_element(map.width, map.height, 1, scaled);
  };
  // Kept, because the loops that follow overrun the last column.
  const std::vector<Pixels> maps = node.stages().keep_together({position(1), position(2)}, Keep::row);
  node.emit(sample_at(node, [&](Expr x, Expr y) { return std::vector{maps[0](x, y, 0), maps[1](x, y, 0)}; }));
}

Reads anywhere(const Operation& /*operation*/) { return Reads::anywhere; }

const bool added = add_emitter({"warp_affine", define_affine, {}, anywhere}) &&
                   add_emitter({"warp_perspective", define_perspective, {}, anywhere}) &&
                   add_emitter({"remap", define_remap, {}, anywhere});

}  // namespace
}  // namespace skerry::halide
