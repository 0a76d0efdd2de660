#include "backends/halide/compile/reduction_loops.hpp"

#include "backends/halide/compile/device/reduction_loops.hpp"
#include "backends/halide/compile/elementwise.hpp"

namespace skerry::halide {

Expr merged(Merge merge, const Expr& a, const Expr& b) {
  if (merge == Merge::min) return lesser(a, b);
  return merge == Merge::max ? greater(a, b) : a + b;
}

Expr identity_of(Merge merge, Halide::Type type) {
  if (merge == Merge::min) return type.max();
  return merge == Merge::max ? type.min() : Halide::cast(type, 0);
}

// Each element of a block of pixels has an accumulator of its own, so channels are told apart only at the end.
Func fold_strip(Stages& stages, const Pixels& stored, const Strip& strip, Merge merge, bool per_channel,
                const std::function<Expr(Expr)>& term) {
  if (stages.on_device()) return fold_on_device(stored, merge, per_channel, term);
  const Var j("j");
  const Var y("y");
  const auto term_at = [&](const Expr& i) { return term(stored.element(i, y)); };
  const Halide::Type type = term_at(j).type();
  const int lanes = stages.lanes_for_widest(type.bytes());
  const int block = lanes * stored.channels;
  const Expr columns = stages.whole_vectors(stored, lanes, 2);
  const Expr blocks = stored.width / lanes;

  Func row;
  const RDom b(0, blocks);
  const Expr in_last = (Halide::min(blocks * lanes, columns - lanes) * stored.channels) + j;
  const Expr left_over = in_last >= blocks * block && in_last < stored.width * stored.channels;
  const Expr identity = identity_of(merge, type);
  // Merging keeps a NaN out of the accumulator of an extreme.
  row(j, y) = merged(merge, identity, Halide::select(left_over, term_at(in_last), identity));
  row(j, y) = merged(merge, row(j, y), term_at((b * block) + j));

  Func total;
  const RDom r(strip.first, strip.count);
  total(j) = identity_of(merge, Halide::Float(64));
  total(j) = merged(merge, total(j), Halide::cast<double>(row(j, r)));
  total.compute_root().bound(j, 0, block).update().reorder(j, r).vectorize(j, std::min(lanes, 8));
  row.compute_at(total, r).bound(j, 0, block).vectorize(j, lanes);
  row.update().reorder(j, b).vectorize(j, lanes).unroll(j);

  Func part;
  const RDom k(0, per_channel ? lanes : block);
  part(j, y) = identity_of(merge, Halide::Float(64));
  part(j, y) = merged(merge, part(j, y), total(per_channel ? (k * stored.channels) + j : Expr(k)));
  part.bound(j, 0, per_channel ? stored.channels : 1);
  return part;
}

Func count_levels(Stages& stages, const Pixels& stored, const Strip& strip) {
  if (stages.on_device()) return count_levels_on_device(stored);
  // Neighbours often have one level, and would wait for each other in a single table.
  constexpr int tables = 4;
  stages.whole_vectors(stored, 1, 2);
  const Var level("level");
  const Var table("table");
  const int channels = stored.channels;
  Func counts;
  counts(level, table) = 0;
  const auto count = [&](const RDom& r, const Expr& x, const Expr& in_table) {
    counts(Halide::cast<int>(stored.element((x * channels) + r.x, r.w)) + (256 * r.x), in_table) += 1;
  };
  const Expr groups = stored.width / tables;
  const RDom most(0, channels, 0, tables, 0, groups, strip.first, strip.count);
  const RDom rest(0, channels, 0, 1, groups * tables, stored.width % tables, strip.first, strip.count);
  count(most, (most.z * tables) + most.y, most.y);
  count(rest, rest.z, 0);
  counts.compute_root().vectorize(level, 8).update().unroll(most.x).unroll(most.y);
  counts.update(1).unscheduled();

  Func part;
  const RDom all(0, tables);
  part(level, table) = Halide::cast<double>(Halide::sum(counts(level, all)));
  part.bound(level, 0, 256 * channels).vectorize(level, 8);
  return part;
}

}  // namespace skerry::halide
