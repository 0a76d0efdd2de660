#include "backends/halide/compile/rearrange.hpp"

#include "backends/halide/compile/instructions.hpp"
#include "backends/halide/compile/table_bounds.hpp"
#include "backends/halide/load/shuffle_plan.hpp"

namespace skerry::halide {
namespace {

const Var i("i");
const Var y("y");

std::pair<std::string, ShuffleTables> shuffle_routine(const Halide::Target& target, Halide::Type element) {
  if (has_vbmi(target)) return {"skerry_shuffle_vbmi", wide_shuffles};
  if (element.bytes() == 4) return {"skerry_shuffle_words_avx2", word_shuffles};
  return {"skerry_shuffle_avx2", narrow_shuffles};
}

std::vector<Pixels> loaded_one_by_one(const NodeBuilder& node, const Pixels& row, int taps) {
  std::vector<Pixels> all;
  for (int tap = 0; tap < taps; ++tap) {
    Pixels taken = Pixels::by_pixel(node.width(), row.height, [&](Expr x, Expr at_row) {
      const Expr column = Halide::unsafe_promise_clamped(node.table(tap_columns_table)(x, tap), 0, row.width - 1);
      std::vector<Expr> channels(row.channels);
      for (int c = 0; c < row.channels; ++c) channels[c] = row(column, at_row, c);
      return channels;
    });
    taken.scalar = true;
    all.push_back(node.stages().keep(taken, Keep::row));
  }
  return all;
}

}  // namespace

std::vector<Pixels> tap_columns(const NodeBuilder& node, int taps, const std::optional<ChosenRows>& chosen) {
  Stages& stages = node.stages();
  const Pixels whole = node.image(0);
  const auto number = [&](const Expr& k) { return near_row_line(chosen->line, chosen->numbers(k, 0), k); };
  Pixels source = chosen ? whole.with_rows(chosen->numbers.width(), number) : whole;
  const bool in_place = whole.in_memory() && whole.memory.defined();
  if (!in_place) source = stages.keep(source, Keep::row);
  if (!has_avx2(stages.target())) return loaded_one_by_one(node, source, taps);

  const Halide::Type type = source.type();
  const auto [routine, tables] = shuffle_routine(stages.target(), type);
  const int together = taps_in_plane(taps);
  // Shifts take a pair apart faster than shuffles do, but only up to 32 bits.
  const int in_word = type.bits() < 32 ? together : 1;
  const int step = together / in_word;
  const Expr pitch = plane_pitch(node.width() * source.channels);
  const Halide::ExternFuncArgument same_rows = Halide::Internal::make_zero(Halide::type_of<halide_buffer_t*>());
  const Expr last = Halide::max(source.width * source.channels, tables.width / type.bytes()) - 1;
  Func words = routine_stage(routine,
                             {in_place ? whole.memory : source.memory, in_place && chosen ? chosen->numbers : same_rows,
                              node.table(tables.pieces), node.table(tables.patterns)},
                             in_word == 1 ? type : Halide::UInt(type.bits() * in_word), {i, y},
                             source.element(0, y) + source.element(last, y));
  words.compute_root().bound(i, 0, ((pitch * (taps / together)) + (max_lanes * (source.channels + 1))) * step);
  stages.adopt_block(words, Keep::row,
                     {.min_columns = tables.width / type.bytes(), .work = 4 * taps * source.channels * type.bytes()});

  std::vector<Pixels> all;
  all.reserve(taps);
  for (int tap = 0; tap < taps; ++tap)
    all.push_back(Pixels::by_element(node.width(), source.height, source.channels, [&](Expr element, Expr at_row) {
      Expr word = words(((element + (pitch * (tap / together))) * step) + (tap % step), at_row);
      return in_word == 1 ? word : Halide::cast(type, word >> (tap % in_word * type.bits()));
    }));
  return all;
}

Pixels transposed(Stages& stages, const Pixels& source, Keep keep, const Columns& read) {
  const int channels = source.channels;
  const Expr column = Halide::clamp(y, read.first, read.first + read.count - 1);
  const auto element = [&](const Expr& c) -> Expr {
    return source.element((column * channels) + c, Halide::clamp(i / channels, 0, source.height - 1));
  };
  Func func;
  if (has_avx2(stages.target())) {
    func = routine_stage("skerry_transpose_avx2", {source.memory, channels}, source.type(), {i, y},
                         element(0) + element(channels - 1));
  } else {
    func(i, y) = element(i % channels);
  }
  func.compute_root();
  if (channels > 1) func.align_bounds(i, channels);
  const int bytes = channels * source.type().bytes();
  stages.adopt_block(func, keep, {.scratch = keep == Keep::strip ? bytes : 0, .work = 16 * bytes});
  Pixels pixels = Pixels::by_element(source.height, source.width, channels,
                                     [&](Expr at, Expr row) -> Expr { return func(at, row); });
  pixels.memory = func;
  pixels.cost = keep == Keep::strip ? 0 : 1;
  return pixels;
}

}  // namespace skerry::halide
