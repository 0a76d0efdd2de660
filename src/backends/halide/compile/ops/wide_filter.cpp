#include "backends/halide/compile/ops/wide_filter.hpp"

#include "backends/halide/compile/gather.hpp"
#include "backends/halide/load/sampling_tables.hpp"

// Windows along a row start at irregular places, which vectors cannot load. So a band of rows is transposed, each lane
// filters one row with the same weights, and the narrowed band is transposed back.

namespace skerry::halide {
namespace {

using Halide::cast;

constexpr int band_rows = 16;

/// Pillow's rounding.
Expr after_pass(Halide::Type type, const Expr& sum) {
  if (type.is_float()) return sum;
  if (type.bits() == 32) return Halide::saturating_cast(type, Halide::floor(sum + 0.5F));
  return Halide::saturating_cast(type, cast<int>(type.is_uint() ? sum + 0.5F : Halide::floor(sum + 0.5F)));
}

/// Where the window of output column `x` starts.
Expr first_column(const NodeBuilder& node, const Pixels& source, const Expr& x) {
  const Expr taps = node.table(across_table, Halide::Float(32)).width();
  return Halide::unsafe_promise_clamped(node.table(first_table, Halide::Int(32))(x, 0), 0, source.width - taps);
}

/// By the row within the band, the element of that row, and the band.
Func band_stage(Stages& stages, Halide::Type type) {
  const Var row("row");
  Func func;
  func(row, Var("i"), Var("y")) = Halide::undef(type);
  func.compute_root().bound(row, 0, band_rows);
  stages.adopt(func, Keep::row, {.least_columns = band_rows});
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

Func narrowed_bands(const NodeBuilder& node, const Pixels& source, const Func& bands, const Finish& finish) {
  const Halide::ImageParam weights = node.table(across_table, Halide::Float(32));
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
  Func narrowed = band_stage(node.stages(), finished.type());
  narrowed(r.x, (r.z * together) + r.y, band) = finished;
  narrowed.update().allow_race_conditions().vectorize(r.x).unroll(r.y);
  sum.compute_at(narrowed, r.z).vectorize(row).unroll(member);
  sum.update().reorder(row, member, tap).vectorize(row).unroll(member);
  return narrowed;
}

/// By the element, the row within the band, and the band.
Func upright_bands(Stages& stages, const Func& narrowed, const Expr& elements) {
  const Var i("i");
  const Var row("row");
  const Var band("y");
  const Var chunk("chunk");
  Func square;
  square(i, row, chunk, band) = narrowed(row, (chunk * band_rows) + i, band);

  const RDom r(0, band_rows, 0, band_rows, 0, (elements + band_rows - 1) / band_rows);
  Func upright;
  upright(i, row, band) = Halide::undef(narrowed.type());
  upright((r.z * band_rows) + r.x, r.y, band) = square(r.x, r.y, r.z, band);
  upright.compute_root().update().allow_race_conditions().vectorize(r.x).unroll(r.y);
  square.compute_at(upright, r.z).unroll(i).vectorize(row);
  // A pixel costs more the more the picture shrinks. These figures suit a usual ratio.
  stages.adopt(upright, Keep::strip, {.halo = 6, .scratch = 12 * narrowed.type().bytes(), .work = 2000});
  return upright;
}

/// An element of a source row that has been filtered along.
using Narrowed = std::function<Expr(const Expr& i, const Expr& row)>;

Narrowed narrow_by_bands(const NodeBuilder& node, const Pixels& source, const Finish& finish) {
  Stages& stages = node.stages();
  const Halide::ImageParam range = node.table(columns_table, Halide::Int(32));
  const Columns columns{table_entry(range, 0), table_entry(range, 1)};
  const Pixels stored = source.in_memory() ? source : stages.keep(source, Keep::row, columns);
  const Func narrowed = narrowed_bands(node, source, transposed_bands(stages, stored, columns), finish);
  const Func upright = upright_bands(stages, narrowed, node.width() * source.channels);
  return [=](const Expr& i, const Expr& row) -> Expr { return upright(i, row % band_rows, row / band_rows); };
}

/// A device's threads each read where they like.
Narrowed narrow_by_threads(const NodeBuilder& node, const Pixels& source, const Finish& finish) {
  const Halide::ImageParam weights = node.table(across_table, Halide::Float(32));
  const Pixels narrowed = Pixels::by_pixel(node.width(), source.height, [&](Expr x, Expr y) {
    const RDom tap(0, weights.width());
    std::vector<Expr> channels(source.channels);
    for (int c = 0; c < source.channels; ++c)
      channels[c] =
          finish(Halide::sum(weights(tap, x) * cast<float>(source(first_column(node, source, x) + tap, y, c))));
    return channels;
  });
  return [kept = node.stages().keep(narrowed, Keep::strip)](const Expr& i, const Expr& row) -> Expr {
    return kept.element(i, row);
  };
}

}

Pixels filter_wide(const NodeBuilder& node, const Pixels& source, Interpolation mode) {
  Stages& stages = node.stages();
  const Halide::ImageParam weights = node.table(down_table, Halide::Float(32));
  const Halide::ImageParam firsts = node.table(first_table, Halide::Int(32));
  const Finish rounded = [&](const Expr& sum) { return after_pass(source.type(), sum); };
  const auto down = [&](const Expr& width, const Narrowed& at, const std::function<Expr(Expr)>& first,
                        const Finish& finish) {
    return Pixels::by_element(width, node.height(), source.channels, [&](Expr i, Expr y) {
      const RDom tap(0, weights.width());
      return finish(Halide::sum(weights(tap, y) * cast<float>(at(i, first(y) + tap))));
    });
  };
  // Going down first leaves few rows to transpose. But Pillow goes along first, which shows where a filter overshoots.
  if (source.in_memory() && mode != Interpolation::cubic_antialias && !stages.on_device()) {
    // Bytes keep a fraction between the passes: rounded in the other order, they could end two levels from Pillow's.
    const bool bytes = source.type() == Halide::UInt(8);
    const Finish finer = [](const Expr& sum) { return cast<std::uint16_t>(cast<int>(sum * 256)); };
    const Finish coarser = [&](const Expr& sum) { return rounded(sum / 256); };
    Pixels shorter = down(
        source.width, [&](const Expr& i, const Expr& row) -> Expr { return source.element(i, row); },
        [&](Expr y) { return Halide::unsafe_promise_clamped(firsts(y, 1), 0, source.height - weights.width()); },
        bytes ? finer : rounded);
    shorter.lanes = stages.lanes_for_widest(2);
    stages.add_halo(band_rows / 2);
    return Pixels::by_element(node.width(), node.height(), source.channels,
                              narrow_by_bands(node, shorter, bytes ? coarser : rounded));
  }
  const Narrowed narrowed = (stages.on_device() ? narrow_by_threads : narrow_by_bands)(node, source, rounded);
  return stages.keep(
      down(node.width(), narrowed, [&](Expr y) { return near_row_line(node, firsts(y, 1), y); }, rounded), Keep::row);
}

}
