#include "backends/halide/compile/gather.hpp"
#include "backends/halide/compile/ops/wide_filter.hpp"
#include "backends/halide/load/sampling_tables.hpp"
#include "ops/taps.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;

Interpolation mode_of(const Operation& operation) {
  return parse_interpolation(operation.params.text("interpolation"));
}

/// OpenCV mixes 8-bit pixels with weights of 11 bits, and keeps 15 bits between its passes.
Expr fixed_weight(const Expr& weight) { return cast<int>(Halide::round(weight * 2048.0F)); }

/// The rows of `kept_rows_table`, at the output's width.
Pixels narrowed_rows(const NodeBuilder& node, int taps) {
  const Halide::ImageParam memory = node.buffer(0);
  const Halide::ImageParam kept = node.table(kept_rows_table, Halide::Int(32));
  const int channels = node.image(0).channels;
  const Gathered gathered = RowStages(node.stages(), node.width()).gather(memory, taps * channels, [&](Expr x, Expr y) {
    const Expr first = node.table(point_first_table, Halide::Int(32))(x, 0);
    return std::vector{(first * channels) + (kept(y, 0) * memory.dim(1).stride())};
  });
  const auto mixed = [&](const Expr& x, const Expr& y, int c) {
    const Expr left = gathered(x, y, 0, c);
    if (taps == 1) return cast(memory.type(), left);
    const Expr right = gathered(x, y, 0, channels + c);
    const Halide::ImageParam weights = node.table(point_weight_table, Halide::Float(32));
    if (memory.type() != Halide::UInt(8))
      return (cast<float>(left) * weights(x, 0)) + (cast<float>(right) * weights(x, 1));
    return cast<std::int16_t>(((left * fixed_weight(weights(x, 0))) + (right * fixed_weight(weights(x, 1)))) >> 4);
  };
  const Pixels rows = Pixels::by_pixel(node.width(), kept.width(), [&](Expr x, Expr y) {
    std::vector<Expr> values(channels);
    for (int c = 0; c < channels; ++c) values[c] = mixed(x, y, c);
    return values;
  });
  return node.stages().keep(rows, Keep::strip);
}

Pixels resize_at_points(const NodeBuilder& node, int taps) {
  const Halide::Type type = node.buffer(0).type();
  const Pixels rows = narrowed_rows(node, taps);
  return Pixels::by_element(node.width(), node.height(), rows.channels, [&](Expr i, Expr y) {
    const auto at = [&](int tap) -> Expr {
      return rows.element(i, near_row_line(node, node.table(first_table, Halide::Int(32))(y, tap), y));
    };
    if (taps == 1) return at(0);
    const Halide::ImageParam weights = node.table(down_table, Halide::Float(32));
    if (type != Halide::UInt(8)) return saturate(type, (at(0) * weights(y, 0)) + (at(1) * weights(y, 1)));
    const auto share = [&](int tap) {
      return Halide::mul_shift_right(at(tap), cast<std::int16_t>(fixed_weight(weights(y, tap))), 16);
    };
    return cast(type, (share(0) + share(1) + 2) >> 2);
  });
}

void define_resize(const NodeBuilder& node) {
  const Interpolation mode = mode_of(node.operation());
  node.give(is_wide(mode) ? filter_wide(node, node.image(0)) : resize_at_points(node, point_taps(mode)));
}

Verdict supports_resize(const Operation& operation) {
  const Interpolation mode = mode_of(operation);
  if (mode == Interpolation::cubic || mode == Interpolation::area)
    return Verdict::no("only OpenCV's own cubic and area round as OpenCV does");
  return is_wide(mode) ? Verdict::yes() : Verdict::if_fused("alone, OpenCV's call is faster");
}

const bool added = add_lowering({
    .op = "resize",
    .define = define_resize,
    .supports = supports_resize,
    .reads = [](const Operation&) { return Reads::anywhere; },
});

}
}
