// Nearest, linear and cubic resizing filter each source row that is needed horizontally, into a stage of the strip, and
// then mix those rows. Both loops run over elements, so neither takes channels apart.

#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/ops/wide_filter.hpp"
#include "backends/halide/compile/rearrange.hpp"
#include "backends/halide/compile/table_bounds.hpp"
#include "backends/halide/load/resize_tables.hpp"
#include "ops/taps.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;
/// A value or a weight, by its tap.
using ByTap = std::function<Expr(int)>;

Interpolation mode_of(const Operation& operation) {
  return parse_interpolation(operation.params.text("interpolation"));
}

Expr as_short(const Expr& value) { return cast<std::int16_t>(value); }

Expr sum_of(int taps, const ByTap& term) {
  Expr sum = term(0);
  for (int tap = 1; tap < taps; ++tap) sum += term(tap);
  return sum;
}

/// Strict, so that 16-bit pixels round as OpenCV's do.
Expr mix_floats(int taps, const ByTap& at, const ByTap& weight) {
  const Expr sum = sum_of(taps, [&](int tap) { return cast<float>(at(tap)) * weight(tap); });
  return taps == 2 ? Halide::strict_float(sum) : sum;
}

/// Each term loses 15 binary places.
Expr mix_shorts(int taps, const ByTap& at, const ByTap& weight) {
  return sum_of(taps, [&](int tap) { return rounded_product(at(tap), weight(tap)); });
}

/// For bytes the result has 7 binary places with two taps, as in OpenCV, and 6 with four.
Expr mix_columns(const NodeBuilder& node, int taps, const Expr& i, const ByTap& at) {
  if (taps == 1) return at(0);
  if (at(0).type() != Halide::UInt(8)) {
    const Halide::ImageParam weights = node.table(element_weight_table);
    return mix_floats(taps, at, [&](int tap) -> Expr {
      if (taps == 4) return weights(i, tap);
      return tap == 0 ? 1 - weights(i, 0) : weights(i, 0);
    });
  }
  const Halide::ImageParam weights = node.table(fixed_element_weight_table);
  if (taps == 4)
    return mix_shorts(taps, [&](int tap) { return as_short(at(tap)) << 7; }, [&](int tap) { return weights(i, tap); });
  // This equals (a * (2048 - w) + b * w) >> 4, and stays within 16 bits.
  const Expr a = as_short(at(0));
  const Expr b = as_short(at(1));
  return ((a + b) << 6) + Halide::mul_shift_right((b - a) << 7, weights(i, 0), 16);
}

Expr mix_rows(const NodeBuilder& node, int taps, const Expr& y, const ByTap& at) {
  if (taps == 1) return at(0);
  const Pixels source = node.image(0);
  const Halide::ImageParam weights = node.table(resize_row_weight_table);
  if (source.type() != Halide::UInt(8))
    return saturate(source.type(), mix_floats(taps, at, [&](int tap) { return weights(y, tap); }));
  const auto weight = [&](int tap) {
    return as_short(nearest_integer(weights(y, tap) * (1 << (taps == 2 ? 11 : cubic_weight_bits))));
  };
  if (taps == 4) return saturate(source.type(), descale(mix_shorts(taps, at, weight), 5));
  Expr fourfold = sum_of(taps, [&](int tap) { return Halide::mul_shift_right(at(tap), weight(tap), 16); });
  // Where OpenCV halves two channels, it rounds to even.
  if (source.channels == 2) fourfold -= as_short(node.table(halves_table).width()) & ~(fourfold >> 2);
  return saturate(source.type(), descale(fourfold, 2));
}

Pixels resize_at_points(const NodeBuilder& node, int taps) {
  Pixels rows;
  node.at_source_size([&] {
    const std::vector<Pixels> columns =
        tap_columns(node, taps, ChosenRows{node.table(used_rows_table), node.table(used_rows_line_table)});
    rows = Pixels::by_element(node.width(), columns[0].height, columns[0].channels, [&](Expr i, Expr y) {
      return mix_columns(node, taps, i, [&](int tap) -> Expr { return columns[tap].element(i, y); });
    });
    rows.cost = 3 * taps;
    node.stages().add_halo(taps - 1);
  });
  rows = node.stages().keep(rows, Keep::strip, node.columns_read());
  Pixels resized = Pixels::by_element(node.width(), node.height(), rows.channels, [&](Expr i, Expr y) {
    return mix_rows(node, taps, y, [&](int tap) -> Expr {
      return rows.element(i, near_row_line(node.table(resize_row_line_table), node.table(resize_row_table)(y, tap), y));
    });
  });
  resized.cost = (4 * taps) - 3;
  return resized;
}

/// The sizes decide at each call which of the two runs. Halide skips the other's stages.
Pixels resize_by_area(const NodeBuilder& node) {
  node.at_source_size([&] { node.stored(0); });
  const Pixels mixed = resize_at_points(node, 2);
  const Pixels averaged = filter_wide(node, node.image(0), Interpolation::area);
  const Expr mixes_two = node.table(mixes_two_table).width() > 0;
  Pixels either = Pixels::by_element(node.width(), node.height(), mixed.channels, [&](Expr i, Expr y) {
    return Halide::select(mixes_two, mixed.element(i, y), averaged.element(i, y));
  });
  either.cost = mixed.cost + 1;
  return either;
}

void define_resize(const NodeBuilder& node) {
  const Interpolation mode = mode_of(node.operation());
  if (mode == Interpolation::area) return node.emit(resize_by_area(node));
  if (!is_wide(mode)) return node.emit(resize_at_points(node, point_taps(mode)));
  node.emit(filter_wide(node, node.image(0), mode));
}

const bool added = add_emitter({
    .op = "resize",
    .define = define_resize,
    .reads = [](const Operation&) { return Reads::scaled; },
});

}  // namespace
}  // namespace skerry::halide
