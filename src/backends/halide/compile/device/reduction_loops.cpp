#include "backends/halide/compile/device/reduction_loops.hpp"

#include "backends/halide/compile/device/stages.hpp"

namespace skerry::halide {
namespace {

/// The host merges f64, which some OpenCL devices lack. A count fits its fraction, so integers can make those bits.
Expr bits_as_f64(const Expr& count) {
  // Halide cannot count leading zeros in OpenCL C.
  Expr highest = 0;
  for (int bit = 1; bit < 31; ++bit) highest += Halide::cast<int>(count >= (1 << bit));
  // The leading 1 carries into the exponent, whose bias is 1023.
  const Expr bits = (Halide::cast<std::uint64_t>(highest + 1022) << 52) +
                    (Halide::cast<std::uint64_t>(count) << Halide::cast<std::uint64_t>(52 - highest));
  return Halide::select(count == 0, 0, bits);
}

}  // namespace

// Each thread folds a short piece of a column. One block for each result then folds the pieces, always in the same
// order, so that sums of floats do not change from run to run.
Func fold_on_device(const Pixels& stored, Merge merge, bool per_channel, const std::function<Expr(Expr)>& term) {
  constexpr int piece_rows = 64;
  constexpr int threads = 256;
  const Var i("i");
  const Var y("y");
  const Expr bands = (stored.height + piece_rows - 1) / piece_rows;

  Func vertical;
  const RDom row(0, piece_rows);
  const Expr at = (y * piece_rows) + row;
  const Expr own = term(stored.element(i, Halide::min(at, stored.height - 1)));
  vertical(i, y) = identity_of(merge, own.type());
  vertical(i, y) =
      merged(merge, vertical(i, y), Halide::select(at < stored.height, own, identity_of(merge, own.type())));
  Func pieces;
  pieces(i, y) = vertical(i, y);
  spread_over_threads(pieces.compute_root(), i, y, 0);

  const int results = per_channel ? stored.channels : 1;
  const Expr count = stored.width * (stored.channels / results);
  const Var thread("thread");
  const RDom r(0, (count + threads - 1) / threads, 0, bands);
  const Expr column = (r.x * threads) + thread;
  const Expr piece = Halide::cast<double>(pieces((Halide::min(column, count - 1) * results) + i, r.y));
  const Expr start = identity_of(merge, Halide::Float(64));
  Func shares;
  shares(thread, i) = start;
  shares(thread, i) = merged(merge, shares(thread, i), Halide::select(column < count, piece, start));

  Func total;
  const RDom all(0, threads);
  total(i) = start;
  total(i) = merged(merge, total(i), shares(all, i));
  Func part;
  part(i, y) = total(i);
  part.bound(i, 0, results).bound(y, 0, 1).reorder(y, i).gpu_blocks(i);
  shares.in().compute_at(part, i).gpu_threads(thread);
  total.compute_at(part, y);
  return part;
}

Func count_levels_on_device(const Pixels& stored) {
  // Neighbours often have one level, and would wait for each other in a single table.
  constexpr int tables = 32;
  constexpr int threads = 256;
  const Var level("level");
  const Var table("table");
  Func counts;
  counts(level, table) = 0;
  const RDom r(0, stored.width * stored.channels, 0, stored.height);
  counts(Halide::cast<int>(stored.element(r.x, r.y)) + (256 * (r.x % stored.channels)), r.x % tables) += 1;
  spread_over_threads(counts.compute_root(), level, table, 0);
  const Halide::RVar block("block");
  const Halide::RVar thread("thread");
  counts.update().atomic().split(r.x, block, thread, threads).reorder(thread, r.y, block);
  counts.update().gpu_blocks(r.y, block).gpu_threads(thread).never_partition_all();

  Func total;
  const RDom all(0, tables);
  total(level) = Halide::sum(counts(level, all));
  Func part;
  part(level, table) = bits_as_f64(total(level));
  part.bound(level, 0, 256 * stored.channels).bound(table, 0, 1).reorder(table, level);
  part.gpu_tile(level, Var("block"), Var("thread"), threads);
  return part;
}

}  // namespace skerry::halide
