// Separable resampling with windows of any length: area and the antialiasing filters.
//
// Vertically that is easy, since all columns of an output row have the same source rows and weights. Horizontally it is
// not: from 1920 columns to 224 by area, the windows start at 0, 8, 17, 25, 34... and each has weights of its own. So:
//
//   1. `transposed_bands` transposes a band of 16 rows. One vector now holds one source column.
//   2. `filtered_bands` sums weight * vector over each output column's window. Each lane filters one row.
//   3. `transposed_back` transposes the 224 results back into 16 rows.

#include "backends/halide/compile/ops/wide_filter.hpp"

#include "backends/halide/compile/gather.hpp"
#include "backends/halide/load/sampling_tables.hpp"

namespace skerry::halide {
namespace {

using Halide::cast;

constexpr int band_rows = 16;

Expr round_as_pillow(Halide::Type type, const Expr& sum) {
  if (type.is_float()) return sum;
  if (type.bits() == 32) return Halide::saturating_cast(type, Halide::floor(sum + 0.5F));
  return Halide::saturating_cast(type, cast<int>(type.is_uint() ? sum + 0.5F : Halide::floor(sum + 0.5F)));
}

/// Where the window of output column `x` starts.
Expr first_column(const NodeBuilder& node, const Pixels& source, const Expr& x) {
  const Expr taps = node.table(horizontal_weight_table).width();
  return Halide::unsafe_promise_clamped(node.table(wide_start_table)(x, x_axis), 0, source.width - taps);
}

/// By the row within the band, the element of that row, and the band.
Func band_stage(Stages& stages, Halide::Type type) {
  const Var row("row");
  Func func;
  func(row, Var("i"), Var("y")) = Halide::undef(type);
  func.compute_root().bound(row, 0, band_rows);
  stages.adopt(func, Keep::row, {.min_columns = band_rows});
  return func;
}

Func transposed_bands(Stages& stages, const Pixels& source, const Columns& columns) {
  const Var band("y");
  const int channels = source.channels;
  const RDom r(0, band_rows, 0, band_rows, 0, ((columns.count * channels) + band_rows - 1) / band_rows);
  const Expr last = (Halide::max(source.width, band_rows) * channels) - band_rows;
  const Expr i = Halide::min((columns.first * channels) + (r.z * band_rows), last) + r.y;
  Func bands = band_stage(stages, source.type());
  bands(r.x, i, band) = source.element(i, Halide::min((band * band_rows) + r.x, source.height - 1));
  bands.update().allow_race_conditions().unroll(r.x).vectorize(r.y);
  return bands;
}

/// Turns the sum of a window into what is kept of it.
using Finish = std::function<Expr(const Expr& sum)>;

Func filtered_bands(const NodeBuilder& node, const Pixels& source, const Func& bands, const Finish& finish) {
  const Halide::ImageParam weights = node.table(horizontal_weight_table);
  const int channels = source.channels;
  // Several sums at once hide the time that each addition waits for the one before.
  const int pixels = channels == 1 ? 4 : 2;
  const int together = pixels * channels;

  const Var row("row");
  const Var member("member");
  const Var group("group");
  const Var band("y");
  const RDom tap(0, weights.width());
  const Expr x = (group * pixels) + (member / channels);
  const Expr first = first_column(node, source, x);
  Func sum;
  sum(row, member, group, band) = 0.0F;
  sum(row, member, group, band) +=
      weights(tap, x) * cast<float>(bands(row, ((first + tap) * channels) + (member % channels), band));

  const RDom r(0, band_rows, 0, together, 0, (node.width() + pixels - 1) / pixels);
  const Expr finished = finish(sum(r.x, r.y, r.z, band));
  Func filtered = band_stage(node.stages(), finished.type());
  filtered(r.x, (r.z * together) + r.y, band) = finished;
  filtered.update().allow_race_conditions().vectorize(r.x).unroll(r.y);
  sum.compute_at(filtered, r.z).vectorize(row).unroll(member);
  sum.update().reorder(row, member, tap).vectorize(row).unroll(member);
  return filtered;
}

/// By the element, the row within the band, and the band.
Func transposed_back(Stages& stages, const Func& filtered, const Expr& elements) {
  const Var i("i");
  const Var row("row");
  const Var band("y");
  const Var chunk("chunk");
  Func square;
  square(i, row, chunk, band) = filtered(row, (chunk * band_rows) + i, band);

  const RDom r(0, band_rows, 0, band_rows, 0, (elements + band_rows - 1) / band_rows);
  Func restored;
  restored(i, row, band) = Halide::undef(filtered.type());
  restored((r.z * band_rows) + r.x, r.y, band) = square(r.x, r.y, r.z, band);
  restored.compute_root().update().allow_race_conditions().vectorize(r.x).unroll(r.y);
  square.compute_at(restored, r.z).unroll(i).vectorize(row);
  // A pixel costs more the more the picture shrinks. These estimates suit a usual ratio.
  stages.adopt(restored, Keep::strip, {.halo = 6, .scratch = 12 * filtered.type().bytes(), .work = 2000});
  return restored;
}

/// An element of a source row that has been filtered horizontally.
using FilteredRows = std::function<Expr(const Expr& i, const Expr& row)>;

FilteredRows filter_rows_in_bands(const NodeBuilder& node, const Pixels& source, const Finish& finish) {
  Stages& stages = node.stages();
  const Columns columns = source_columns(node, 0);
  const Pixels stored = source.in_memory() ? source : stages.keep(source, Keep::row, columns);
  const Func filtered = filtered_bands(node, source, transposed_bands(stages, stored, columns), finish);
  const Func restored = transposed_back(stages, filtered, node.width() * source.channels);
  return [=](const Expr& i, const Expr& row) -> Expr { return restored(i, row % band_rows, row / band_rows); };
}

/// A device's threads each read where they like.
FilteredRows filter_rows_on_device(const NodeBuilder& node, const Pixels& source, const Finish& finish) {
  const Halide::ImageParam weights = node.table(horizontal_weight_table);
  const Pixels filtered = Pixels::by_pixel(node.width(), source.height, [&](Expr x, Expr y) {
    const RDom tap(0, weights.width());
    std::vector<Expr> channels(source.channels);
    for (int c = 0; c < source.channels; ++c)
      channels[c] =
          finish(Halide::sum(weights(tap, x) * cast<float>(source(first_column(node, source, x) + tap, y, c))));
    return channels;
  });
  return [kept = node.stages().keep(filtered, Keep::strip)](const Expr& i, const Expr& row) -> Expr {
    return kept.element(i, row);
  };
}

}

Pixels filter_wide(const NodeBuilder& node, const Pixels& source, Interpolation mode) {
  Stages& stages = node.stages();
  const Halide::ImageParam weights = node.table(vertical_weight_table);
  const Halide::ImageParam starts = node.table(wide_start_table);
  const Finish rounded = [&](const Expr& sum) { return round_as_pillow(source.type(), sum); };
  const auto vertical = [&](const Expr& width, const FilteredRows& at, const std::function<Expr(Expr)>& first,
                            const Finish& finish) {
    return Pixels::by_element(width, node.height(), source.channels, [&](Expr i, Expr y) {
      const RDom tap(0, weights.width());
      return finish(Halide::sum(weights(tap, y) * cast<float>(at(i, first(y) + tap))));
    });
  };
  // Filtering vertically first leaves fewer rows to transpose. But Pillow filters horizontally first, and the order
  // shows where a filter overshoots.
  if (source.in_memory() && mode != Interpolation::cubic_antialias && !stages.on_device()) {
    // Bytes keep a fraction between the two directions: rounded in the other order, they could end two levels from
    // Pillow's.
    const bool bytes = source.type() == Halide::UInt(8);
    const Finish finer = [](const Expr& sum) { return cast<std::uint16_t>(cast<int>(sum * 256)); };
    const Finish coarser = [&](const Expr& sum) { return rounded(sum / 256); };
    Pixels shorter = vertical(
        source.width, [&](const Expr& i, const Expr& row) -> Expr { return source.element(i, row); },
        [&](Expr y) { return Halide::unsafe_promise_clamped(starts(y, y_axis), 0, source.height - weights.width()); },
        bytes ? finer : rounded);
    shorter.lanes = stages.lanes_for_widest(2);
    stages.add_halo(band_rows / 2);
    return Pixels::by_element(node.width(), node.height(), source.channels,
                              filter_rows_in_bands(node, shorter, bytes ? coarser : rounded));
  }
  const FilteredRows filtered =
      stages.on_device() ? filter_rows_on_device(node, source, rounded) : filter_rows_in_bands(node, source, rounded);
  return stages.keep(
      vertical(
          node.width(), filtered, [&](Expr y) { return near_row_line(node, starts(y, y_axis), y); }, rounded),
      Keep::row);
}

}
