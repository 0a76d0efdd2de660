#include "backends/halide/compile/gather.hpp"

#include <bit>

#include "backends/halide/load/sampling_tables.hpp"

namespace skerry::halide {

Expr table_entry(const Halide::ImageParam& table, int index) {
  // Halide does not turn a call into a load in the size of storage that it hoists.
  namespace ir = Halide::Internal;
  return ir::Load::make(table.type(), table.name(), index, {}, table.parameter(), ir::const_true(), {});
}

Expr near_row_line(const NodeBuilder& node, const Expr& row, const Expr& y) {
  const Halide::ImageParam line = node.table(row_line_table, Halide::Float(64));
  const auto on_line = [&](int shift) {
    const Expr at = table_entry(line, 0) + (table_entry(line, 1) * Halide::cast<double>(y)) + shift;
    return Halide::cast<int>(Halide::max(Halide::min(at, table_entry(line, 2)), 0));
  };
  return Halide::unsafe_promise_clamped(row, on_line(-row_slack), on_line(row_slack));
}

Expr Gathered::operator()(const Expr& x, const Expr& y, int run, int index) const {
  const auto [word, shift] = places_.at(index);
  const Expr bits = words_(x, y, (run * words_in_run_) + word);
  if (type_.bits() == 32) return Halide::reinterpret(type_, bits);
  const int spare = 32 - type_.bits();
  if (type_.is_int()) return Halide::reinterpret<int>(bits << (spare - shift)) >> spare;
  return Halide::reinterpret<int>((bits >> shift) & ((1 << type_.bits()) - 1));
}

RowStages::RowStages(Stages& stages, Expr width, Wanted wanted)
    : stages_(&stages), width_(std::move(width)), wanted_(std::move(wanted)) {}

Func RowStages::define(const Layers& layers, RDom& r) const {
  const Var x("x");
  const Var y("y");
  const Var layer("layer");
  const std::vector<Expr> values = layers(x, y);
  const auto count = static_cast<int>(values.size());
  Func formula;
  formula(x, y, layer) = Halide::mux(layer, values);

  r = RDom(0, count, 0, lanes, 0, (width_ + lanes - 1) / lanes);
  if (wanted_) r.where(wanted_(r.z * lanes, y));
  Func func;
  func(x, y, layer) = Halide::undef(values[0].type());
  func((r.z * lanes) + r.y, y, r.x) = formula((r.z * lanes) + r.y, y, r.x);
  func.compute_root().align_bounds(x, lanes).update().allow_race_conditions().unroll(r.x);
  func.update().never_partition_all();
  stages_->adopt(func, Keep::row, {.least_columns = lanes, .work = 16 * count});
  return func;
}

Func RowStages::compute(const Layers& layers, const Expr& choice) const {
  RDom r;
  Func func = define(layers, r);
  func.update().vectorize(r.y);
  if (choice.defined()) func.update().specialize(choice);
  return func;
}

Gathered RowStages::gather(const Halide::ImageParam& plane, int length, const Layers& starts) const {
  Gathered gathered;
  gathered.type_ = plane.type();
  const int bits = plane.type().bits();
  // No load may reach past its run, so the last pieces are shorter than a word.
  std::vector<int> pieces;
  for (int left = length; left > 0; left -= pieces.back()) {
    pieces.push_back(std::min(32 / bits, static_cast<int>(std::bit_floor(static_cast<unsigned>(left)))));
    for (int i = 0; i < pieces.back(); ++i) gathered.places_.push_back({gathered.words_in_run_, i * bits});
    ++gathered.words_in_run_;
  }

  const auto words = [&](const Expr& x, const Expr& y) {
    std::vector<Expr> loaded;
    for (const Expr& start : starts(x, y)) {
      Expr next = Halide::unsafe_promise_clamped(start, 0, plane.dim(1).stride() * plane.height());
      for (const int piece : pieces) {
        std::vector<Expr> elements(piece);
        for (int i = 0; i < piece; ++i) elements[i] = Halide::reinterpret(Halide::UInt(bits), plane(next + i, 0));
        loaded.push_back(Halide::cast<std::uint32_t>(piece == 1 ? elements[0] : Halide::concat_bits(elements)));
        next += piece;
      }
    }
    return loaded;
  };
  RDom r;
  gathered.words_ = define(words, r);
  gathered.words_.update().unroll(r.y, pieces.size() == 1 ? 4 : 2);
  return gathered;
}

}
