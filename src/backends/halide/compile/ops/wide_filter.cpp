// Separable resampling with windows of any length: area and the antialiasing filters.
//
// Vertically that is easy, since all columns of an output row have the same source rows and weights. Horizontally it is
// not: from 1920 columns to 224 by area, the windows start at 0, 8, 17, 25, 34... and each has weights of its own. So:
//
//   1. A band of rows is transposed. One vector now holds one source column.
//   2. Each output column sums weight * vector over its window. Each lane filters one row.
//   3. The strip's 224 columns are transposed back into rows.

#include "backends/halide/compile/ops/wide_filter.hpp"

#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/rearrange.hpp"
#include "backends/halide/compile/table_bounds.hpp"
#include "backends/halide/load/sampling_tables.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;

/// The filter along one axis.
struct Sums {
  /// By tap and by output column or row.
  Halide::ImageParam weights;
  /// Whether floats are multiplied and added in order, each with its own rounding.
  bool strict = false;
  /// Turns the sum of a window into what is kept of it.
  std::function<Expr(const Expr& sum)> finish;

  Expr taps() const { return weights.width(); }

  /// A function of `variables`: the sum over the window of output column or row `index`.
  Func define(const std::vector<Var>& variables, const RDom& tap, const Expr& index, const Expr& value) const {
    Func sum;
    sum(variables) = cast(weights.type(), 0);
    const Expr more = sum(variables) + (weights(tap, index) * cast(weights.type(), value));
    sum(variables) = strict ? Halide::strict_float(more) : more;
    return sum;
  }
};

Expr unchanged(const Expr& sum) { return sum; }

Expr round_as_pillow(Halide::Type type, const Expr& sum) {
  if (sum.type().is_int()) return saturate(type, descale(sum, pillow_weight_bits));
  if (type.bits() == 32) return Halide::saturating_cast(type, Halide::floor(sum + 0.5F));
  return Halide::saturating_cast(type, cast<int>(type.is_uint() ? sum + 0.5F : Halide::floor(sum + 0.5F)));
}

/// Where the window of output column `x` starts.
Expr first_column(const NodeBuilder& node, const Sums& sums, const Expr& x) {
  const Columns read = source_columns(node);
  return Halide::unsafe_promise_clamped(node.table(wide_start_table)(Halide::min(x, node.width() - 1), x_axis),
                                        read.first, read.first + read.count - sums.taps());
}

Pixels filter_rows_in_bands(const NodeBuilder& node, const Pixels& source, const Sums& sums) {
  Stages& stages = node.stages();
  const int channels = source.channels;
  const Columns read = source_columns(node);
  const auto as_elements = [&](Pixels pixels) {
    pixels.width *= pixels.channels;
    pixels.channels = 1;
    return pixels;
  };
  const Pixels stored = source.memory.defined() ? source : stages.keep(source, Keep::row, read);
  const Pixels columns =
      transposed(stages, as_elements(stored), Keep::row, {read.first * channels, read.count * channels});

  // A transpose takes 32 rows of bytes at once. Several sums hide the time that each addition waits for the one before.
  const int band = source.type().bytes() == 1 ? 32 : 16;
  const int pixels = std::max(1, 8 * stages.target().natural_vector_size<float>() / (band * channels));
  const int together = pixels * channels;
  const Var row("row");
  const Var member("member");
  const Var group("group");
  const RDom tap(0, sums.taps());
  const Expr x = (group * pixels) + (member / channels);
  Func sum = sums.define({row, member, group}, tap, x,
                         columns.element(row, ((first_column(node, sums, x) + tap) * channels) + (member % channels)));

  const Var i("i");
  const Var y("y");
  const Var lane("lane");
  Func filtered;
  filtered(row, i) = sums.finish(sum(row, i % together, i / together));
  filtered.compute_root()
      .bound(i, 0, (node.width() + max_lanes) / pixels * together)
      .split(row, y, lane, band, Halide::TailStrategy::RoundUp)
      .split(i, group, member, together, Halide::TailStrategy::RoundUp)
      .reorder(lane, member, group, y)
      .vectorize(lane)
      .unroll(member);
  sum.compute_at(filtered, group).vectorize(row).unroll(member);
  sum.update().reorder(row, member, tap).vectorize(row).unroll(member);
  stages.adopt(filtered, Keep::strip, {.halo = band, .work = 32 * channels});

  Pixels result = Pixels::by_element(source.height, node.width() * channels, 1,
                                     [&](Expr at_row, Expr element) -> Expr { return filtered(at_row, element); });
  result.memory = filtered;
  const Pixels rows = transposed(stages, result, Keep::strip, {0, source.height});
  return Pixels::by_element(node.width(), source.height, channels,
                            [&](Expr element, Expr at_row) -> Expr { return rows.element(element, at_row); });
}

/// A device's threads each read where they like.
Pixels filter_rows_on_device(const NodeBuilder& node, const Pixels& source, const Sums& sums) {
  const Var x("x");
  const Var y("y");
  const Pixels filtered = Pixels::by_pixel(node.width(), source.height, [&](Expr column, Expr row) {
    const RDom tap(0, sums.taps());
    std::vector<Expr> channels(source.channels);
    for (int c = 0; c < source.channels; ++c)
      channels[c] =
          sums.finish(sums.define({x, y}, tap, x, source(first_column(node, sums, x) + tap, y, c))(column, row));
    return channels;
  });
  return node.stages().keep(filtered, Keep::strip);
}

Pixels filter_rows(const NodeBuilder& node, const Pixels& source, const Sums& sums) {
  return node.stages().on_device() ? filter_rows_on_device(node, source, sums)
                                   : filter_rows_in_bands(node, source, sums);
}

/// `source` is in memory.
Pixels filter_columns(const NodeBuilder& node, const Pixels& source, const Sums& sums) {
  const Var i("i");
  const Var y("y");
  const RDom tap(0, sums.taps());
  // A band may reach past the last row.
  const Expr row = Halide::min(y, node.height() - 1);
  const Expr first = near_row_line(node.table(row_line_table), node.table(wide_start_table)(row, y_axis), row);
  const Func sum = sums.define({i, y}, tap, row, source.element(i, first + tap));
  Pixels filtered = Pixels::by_element(source.width, node.height(), source.channels,
                                       [&](Expr element, Expr at_row) { return sums.finish(sum(element, at_row)); });
  // Four registers of sums hide the time that each addition waits.
  filtered.lanes = node.stages().lanes_for_widest(2);
  filtered.cost = 12;
  return filtered;
}

}  // namespace

Pixels filter_wide(const NodeBuilder& node, const Pixels& source, Interpolation mode) {
  Stages& stages = node.stages();
  const Halide::Type type = source.type();
  const bool in_fixed_point = antialiased(mode) && type == Halide::UInt(8);
  Sums horizontal{in_fixed_point ? node.table(fixed_horizontal_weight_table) : node.table(horizontal_weight_table)};
  Sums vertical{in_fixed_point ? node.table(fixed_vertical_weight_table) : node.table(vertical_weight_table)};
  horizontal.finish = unchanged;
  vertical.finish = unchanged;

  // Filtering vertically first leaves fewer rows to transpose, but only horizontally first gives the very integers that
  // Pillow and OpenCV give.
  const bool gives_integers = !type.is_float() && (antialiased(mode) || node.operation().output.kind() == Kind::image);
  if (!gives_integers) {
    if (!type.is_float()) horizontal.finish = [&](const Expr& sum) { return round_as_pillow(type, sum); };
    Pixels stored = source;
    if (!source.in_memory())
      node.at_source_size([&] { stored = stages.keep(source, Keep::strip, source_columns(node)); });
    return filter_rows(node, filter_columns(node, stored, vertical), horizontal);
  }
  if (antialiased(mode)) {
    horizontal.finish = [&](const Expr& sum) { return round_as_pillow(type, sum); };
    vertical.finish = horizontal.finish;
  } else {
    horizontal.strict = true;
    vertical.strict = true;
    vertical.finish = [&, terms = node.table(area_finish_table)](const Expr& sum) {
      return saturate(type, Halide::strict_float((sum * terms(area_gain, 0)) + terms(area_bias, 0)));
    };
  }
  Pixels rows;
  node.at_source_size([&] { rows = filter_rows(node, source, horizontal); });
  return stages.keep(filter_columns(node, rows, vertical), Keep::row);
}

}  // namespace skerry::halide
