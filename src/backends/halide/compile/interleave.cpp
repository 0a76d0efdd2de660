#include "backends/halide/compile/interleave.hpp"

#include <ranges>
#include <span>

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

/// A loop's body that only names values and stores vectors. A stage's first loop never reads what it writes, so the
/// names may all come first.
struct Body {
  /// False if it does anything else.
  bool add(const ir::Stmt& statement) {
    if (const auto* block = statement.as<ir::Block>()) return add(block->first) && add(block->rest);
    if (const auto* let = statement.as<ir::LetStmt>()) {
      lets.push_back(let);
      return add(let->body);
    }
    const auto* store = statement.as<ir::Store>();
    if (store == nullptr || store->index.as<ir::Ramp>() == nullptr || !ir::is_const_one(store->predicate)) return false;
    stores.push_back(store);
    return true;
  }

  /// Whether the stores fill each other's gaps, in order.
  bool are_channels(std::span<const ir::Store* const> group) const {
    const Expr first = group[0]->index.as<ir::Ramp>()->base;
    for (int c = 0; const ir::Store* store : group) {
      const ir::Ramp& index = *store->index.as<ir::Ramp>();
      Expr offset = index.base - first;
      for (const ir::LetStmt* let : std::views::reverse(lets)) offset = ir::substitute(let->name, let->value, offset);
      if (store->name != group[0]->name || store->value.type() != group[0]->value.type() ||
          !ir::is_const(index.stride, std::ssize(group)) || !ir::is_const(ir::simplify(offset), c++))
        return false;
    }
    return true;
  }

  std::vector<const ir::LetStmt*> lets;
  std::vector<const ir::Store*> stores;
};

ir::Stmt interleaved(std::span<const ir::Store* const> group) {
  std::vector<Expr> values;
  for (const ir::Store* store : group) values.push_back(store->value);
  const Expr value = ir::Shuffle::make_interleave(values);
  const int lanes = value.type().lanes();
  return ir::Store::make(group[0]->name, value, ir::Ramp::make(group[0]->index.as<ir::Ramp>()->base, 1, lanes),
                         group[0]->param, ir::const_true(lanes), {});
}

class StoreInterleaver : public ir::IRMutator {
  using ir::IRMutator::visit;

  ir::Stmt visit(const ir::For* loop) override {
    Body body;
    if (!body.add(loop->body)) return ir::IRMutator::visit(loop);
    const std::int64_t channels = ir::as_const_int(body.stores[0]->index.as<ir::Ramp>()->stride).value_or(0);
    if (channels < 2 || std::ssize(body.stores) % channels != 0) return loop;
    std::vector<ir::Stmt> stores;
    for (std::span<const ir::Store* const> rest = body.stores; !rest.empty(); rest = rest.subspan(channels)) {
      if (!body.are_channels(rest.first(channels))) return loop;
      stores.push_back(interleaved(rest.first(channels)));
    }
    ir::Stmt result = ir::Block::make(stores);
    for (const ir::LetStmt* let : std::views::reverse(body.lets))
      result = ir::LetStmt::make(let->name, let->value, result);
    return ir::For::make(loop->name, loop->min, loop->extent, loop->for_type, loop->partition_policy, loop->device_api,
                         result);
  }
};

}  // namespace

void interleave_stores(Halide::Pipeline& pipeline) {
  pipeline.add_custom_lowering_pass(new StoreInterleaver);  // The pipeline deletes it.
}

}  // namespace skerry::halide
