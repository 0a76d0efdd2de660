#include "backends/halide/compile/gather.hpp"

#include <algorithm>
#include <bit>

#include "backends/halide/load/sampling_tables.hpp"

namespace skerry::halide {
namespace {

constexpr int unrolled = 2;

/// The column for each iteration of a scalar loop: 0, 8, 1, 9 and so on. If iterations that are unrolled together took
/// neighbours, LLVM would build a vector from them lane by lane.
Expr spread(const Expr& iteration) {
  return (iteration / unrolled) + (iteration % unrolled * (RowStages::lanes / unrolled));
}

}  // namespace

Expr table_entry(const Halide::ImageParam& table, int index) {
  // Halide does not turn a call into a load in the size of storage that it hoists.
  namespace ir = Halide::Internal;
  return ir::Load::make(table.type(), table.name(), index, {}, table.parameter(), ir::const_true(), {});
}

Columns source_columns(const NodeBuilder& node, int plane) {
  const Halide::ImageParam ranges = node.table(source_columns_table);
  return {table_entry(ranges, first_column_entry(plane)), table_entry(ranges, column_count_entry(plane))};
}

Expr near_row_line(const Halide::ImageParam& line, const Expr& row, const Expr& y) {
  const Expr middle = table_entry(line, line_start) + (table_entry(line, line_slope) * Halide::cast<double>(y));
  const auto inside = [&](const Expr& at) {
    return Halide::cast<int>(Halide::max(Halide::min(at, table_entry(line, line_last_row)), 0));
  };
  const Expr reach = table_entry(line, line_reach);
  return Halide::unsafe_promise_clamped(row, inside(Halide::ceil(middle - reach)), inside(middle + reach));
}

Expr Gathered::operator()(const Expr& x, const Expr& y, int run, int index) const {
  if (direct_) return direct_(x, y, run, index);
  const auto [word, shift] = places_.at((run * length_) + index);
  const Expr bits = words_(x, y, word);
  if (type_.bits() == 32) return Halide::reinterpret(type_, bits);
  const int spare = 32 - type_.bits();
  if (type_.is_int()) return Halide::reinterpret<int>(bits << (spare - shift)) >> spare;
  return Halide::reinterpret<int>((bits >> shift) & ((1 << type_.bits()) - 1));
}

RowStages::RowStages(Stages& stages, Expr width, Wanted wanted)
    : stages_(&stages), width_(std::move(width)), wanted_(std::move(wanted)) {}

Func RowStages::define(const Layers& layers, RDom& r, bool scalar) const {
  const Var x("x");
  const Var y("y");
  const Var layer("layer");
  const std::vector<Expr> values = layers(x, y);
  const auto count = static_cast<int>(values.size());
  Func formula;
  formula(x, y, layer) = Halide::mux(layer, values);
  if (stages_->on_device()) return formula;

  r = RDom(0, count, 0, lanes, 0, (width_ + lanes - 1) / lanes);
  if (wanted_) r.where(wanted_(r.z * lanes, y));
  Func func;
  func(x, y, layer) = Halide::undef(values[0].type());
  const Expr column = (r.z * lanes) + (scalar ? spread(r.y) : r.y);
  func(column, y, r.x) = formula(column, y, r.x);
  func.compute_root().align_bounds(x, lanes).update().allow_race_conditions().unroll(r.x);
  func.update().never_partition_all();
  stages_->adopt(func, Keep::row, {.min_columns = lanes, .work = 16 * count});
  return func;
}

Func RowStages::compute(const Layers& layers, const Expr& choice) const {
  RDom r;
  Func func = define(layers, r);
  if (stages_->on_device()) return func;
  func.update().vectorize(r.y);
  if (choice.defined()) func.update().specialize(choice);
  return func;
}

Gathered RowStages::gather(const Halide::ImageParam& plane, int length, const Layers& starts) const {
  const auto element = [=](const Expr& index, const Expr& /*y*/) { return plane(index, 0); };
  return gather(plane.type(), element, plane.dim(1).stride() * plane.height(), length, starts);
}

// A stage has room past its last column, so a whole run moves in short vectors.
Gathered RowStages::gather(const Pixels& kept, int length, const Layers& starts) const {
  const auto element = [=](const Expr& index, const Expr& y) -> Expr { return kept.element(index, y); };
  const Expr end = kept.width * kept.channels;
  if (stages_->on_device()) return gather(kept.type(), element, end, length, starts);

  const int bits = kept.type().bits();
  const int in_word = 32 / bits;
  const int words = (length + in_word - 1) / in_word;
  // Halide loads every fourth word by shuffling, and words that lie further apart one by one.
  const auto piece = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min(words, 4))));
  const Var y("y");
  RDom r(0, piece, 0, (words + piece - 1) / piece, 0, lanes, 0, (width_ + lanes - 1) / lanes);
  if (wanted_) r.where(wanted_(r.w * lanes, y));
  const Expr x = (r.w * lanes) + spread(r.z);
  const Expr first = Halide::unsafe_promise_clamped(starts(x, y).at(0), 0, end) + (((r.y * piece) + r.x) * in_word);
  std::vector<Expr> elements(in_word);
  for (int k = 0; k < in_word; ++k) elements[k] = Halide::reinterpret(Halide::UInt(bits), element(first + k, y));
  Func moved;
  moved(Var("i"), y, Var("piece")) = Halide::undef<std::uint32_t>();
  moved((x * piece) + r.x, y, r.y) = in_word == 1 ? elements[0] : Halide::concat_bits(elements);
  moved.compute_root().update().allow_race_conditions().never_partition_all();
  moved.update().vectorize(r.x).unroll(r.y).unroll(r.z, unrolled);
  stages_->adopt(moved, Keep::row, {.min_columns = lanes, .work = 16 * words});

  Gathered gathered;
  gathered.type_ = kept.type();
  gathered.length_ = length;
  for (int k = 0; k < length; ++k) gathered.places_.push_back({k / in_word, k % in_word * bits});
  const Var column("x");
  const Var word("word");
  gathered.words_(column, y, word) = moved((column * piece) + (word % piece), y, word / piece);
  return gathered;
}

Gathered RowStages::gather(Halide::Type type, const Element& source, const Expr& end, int length,
                           const Layers& starts) const {
  Gathered gathered;
  if (stages_->on_device()) {
    const Func first = compute(starts);
    gathered.direct_ = [=](const Expr& x, const Expr& y, int run, int index) {
      const Expr element = source(Halide::unsafe_promise_clamped(first(x, y, run), 0, end) + index, y);
      return type.bits() == 32 ? element : Halide::cast<int>(element);
    };
    return gathered;
  }
  gathered.type_ = type;
  gathered.length_ = length;
  const int bits = type.bits();
  // Stores are the scarcest part of this loop, so short pieces share a word.
  const auto pack = [&](const Expr& x, const Expr& y) {
    std::vector<Expr> words;
    std::vector<int> filled;
    const auto add = [&](const std::vector<Expr>& elements) {
      const Expr piece = elements.size() == 1 ? elements[0] : Halide::concat_bits(elements);
      const auto has_room = [&](int used) { return used + piece.type().bits() <= 32; };
      const auto word = static_cast<int>(std::ranges::find_if(filled, has_room) - filled.begin());
      if (word == std::ssize(words)) {
        words.push_back(Halide::cast<std::uint32_t>(0));
        filled.push_back(0);
      }
      words[word] = words[word] + (Halide::cast<std::uint32_t>(piece) << filled[word]);
      for (std::size_t i = 0; i < elements.size(); ++i, filled[word] += bits)
        gathered.places_.push_back({word, filled[word]});
    };
    for (const Expr& start : starts(x, y)) {
      const Expr first = Halide::unsafe_promise_clamped(start, 0, end);
      // No load may reach past its run, so the last pieces are shorter than a word.
      for (int done = 0; done < length;) {
        std::vector<Expr> elements(std::bit_floor(static_cast<unsigned>(std::min(32 / bits, length - done))));
        for (Expr& element : elements) {
          element = Halide::reinterpret(Halide::UInt(bits), source(first + done, y));
          ++done;
        }
        add(elements);
      }
    }
    return words;
  };
  RDom r;
  gathered.words_ = define(pack, r, true);
  gathered.words_.update().unroll(r.y, unrolled);
  return gathered;
}

}
