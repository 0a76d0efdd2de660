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

/// OpenCV mixes 8-bit pixels with weights of 11 bits, and keeps 15 bits between the two directions.
Expr fixed_weight(const Expr& weight) { return nearest_integer(weight * 2048.0F); }

bool in_fixed_point(Halide::Type type, int taps) { return type == Halide::UInt(8) && taps == 2; }

Expr mix_floats(int taps, const std::function<Expr(int)>& at, const std::function<Expr(int)>& weight) {
  Expr sum = cast<float>(at(0)) * weight(0);
  for (int tap = 1; tap < taps; ++tap) sum += cast<float>(at(tap)) * weight(tap);
  return sum;
}

/// The rows of `used_rows_table`, at the output's width.
Pixels resized_rows(const NodeBuilder& node, int taps) {
  const Halide::ImageParam memory = node.buffer(0);
  const Halide::ImageParam used = node.table(used_rows_table);
  const int channels = node.image(0).channels;
  const Gathered gathered = RowStages(node.stages(), node.width()).gather(memory, taps * channels, [&](Expr x, Expr y) {
    const Expr first = node.table(point_start_table)(x, start_row(0, x_axis));
    return std::vector{(first * channels) + (used(y, 0) * memory.dim(1).stride())};
  });
  const auto mixed = [&](const Expr& x, const Expr& y, int c) {
    const auto at = [&](int tap) { return gathered(x, y, 0, (tap * channels) + c); };
    if (taps == 1) return cast(memory.type(), at(0));
    const Halide::ImageParam weights = node.table(point_weight_table);
    if (!in_fixed_point(memory.type(), taps)) return mix_floats(taps, at, [&](int tap) { return weights(x, tap); });
    return cast<std::int16_t>(((at(0) * fixed_weight(weights(x, 0))) + (at(1) * fixed_weight(weights(x, 1)))) >> 4);
  };
  const Pixels rows = Pixels::by_pixel(node.width(), used.width(), [&](Expr x, Expr y) {
    std::vector<Expr> values(channels);
    for (int c = 0; c < channels; ++c) values[c] = mixed(x, y, c);
    return values;
  });
  return node.stages().keep(rows, Keep::strip);
}

Pixels resize_at_points(const NodeBuilder& node, int taps) {
  const Halide::Type type = node.buffer(0).type();
  const Pixels rows = resized_rows(node, taps);
  return Pixels::by_element(node.width(), node.height(), rows.channels, [&](Expr i, Expr y) {
    const auto at = [&](int tap) -> Expr {
      return rows.element(i, near_row_line(node, node.table(resize_row_table)(y, tap), y));
    };
    if (taps == 1) return at(0);
    const Halide::ImageParam weights = node.table(resize_weight_table);
    if (!in_fixed_point(type, taps))
      return saturate(type, mix_floats(taps, at, [&](int tap) { return weights(y, tap); }));
    const auto share = [&](int tap) {
      return Halide::mul_shift_right(at(tap), cast<std::int16_t>(fixed_weight(weights(y, tap))), 16);
    };
    return cast(type, (share(0) + share(1) + 2) >> 2);
  });
}

/// Filters vertically first, where vectors need no gathers.
Pixels resize_cubic(const NodeBuilder& node) {
  constexpr int taps = 4;
  const Pixels source = node.image(0);
  const int channels = source.channels;
  const Halide::ImageParam starts = node.table(point_start_table);
  const Halide::ImageParam weights = node.table(point_weight_table);
  const Pixels vertical = Pixels::by_element(source.width, node.height(), channels, [&](Expr i, Expr y) {
    const auto at = [&](int tap) -> Expr {
      return source.element(i, Halide::clamp(starts(y, start_row(0, y_axis)) + tap, 0, source.height - 1));
    };
    return mix_floats(taps, at, [&](int tap) { return weights(y, weight_row(0, y_axis, tap, taps)); });
  });
  const RowStages rows(node.stages(), node.width());
  const Gathered gathered =
      rows.gather(node.stages().keep(vertical, Keep::row), taps * channels,
                  [&](Expr x, Expr /*y*/) { return std::vector{starts(x, start_row(0, x_axis)) * channels}; });
  const Func horizontal = rows.compute([&](Expr x, Expr y) {
    std::vector<Expr> values(channels);
    for (int c = 0; c < channels; ++c)
      values[c] = mix_floats(
          taps, [&](int tap) { return gathered(x, y, 0, (tap * channels) + c); },
          [&](int tap) { return weights(x, tap); });
    return values;
  });
  return Pixels::by_pixel(node.width(), node.height(), [&](Expr x, Expr y) {
    std::vector<Expr> values(channels);
    for (int c = 0; c < channels; ++c) values[c] = saturate(source.type(), horizontal(x, y, c));
    return values;
  });
}

void define_resize(const NodeBuilder& node) {
  const Interpolation mode = mode_of(node.operation());
  if (mode == Interpolation::cubic) return node.emit(resize_cubic(node));
  node.emit(is_wide(mode) ? filter_wide(node, node.image(0), mode) : resize_at_points(node, point_taps(mode)));
}

Verdict supports_resize(const Operation& operation) {
  const Interpolation mode = mode_of(operation);
  if (mode == Interpolation::area && operation.output.dtype() != DType::f32)
    return Verdict::no("it would round the mean of integers differently from OpenCV");
  const auto half = [](double scale) { return scale == 0.5; };
  // OpenCV has a loop of its own for halving.
  const bool halves = mode == Interpolation::area && operation.params.has("scale") &&
                      std::ranges::all_of(operation.params.numbers("scale"), half);
  const bool slower = halves || mode == Interpolation::linear || mode == Interpolation::nearest;
  return slower ? Verdict::if_fused("alone, OpenCV's call is faster") : Verdict::yes();
}

const bool added = add_emitter({
    .op = "resize",
    .define = define_resize,
    .supports = supports_resize,
    .reads = [](const Operation&) { return Reads::anywhere; },
});

}
}
