#include "runtime/kept_state.hpp"

#include <algorithm>
#include <map>

#include "core/lasting_state.hpp"

namespace skerry {
namespace {

using Names = std::set<std::string>;

struct PlannedCell {
  /// The two ends of a cycle share a cell.
  std::vector<const Operation*> operations;
  /// The nearest cells that its inputs are computed from.
  Names reads;
};

std::map<std::string, PlannedCell> cells_of(const Plan& plan) {
  std::map<std::string, PlannedCell> cells;
  std::vector<Names> reads_of_slot(plan.slots.size());
  for (const PlannedIsland& island : plan.islands) {
    Names reads;
    for (const int slot : island.inputs) reads.insert(reads_of_slot[slot].begin(), reads_of_slot[slot].end());
    if (!island.state.empty()) {
      PlannedCell& cell = cells[island.state];
      for (const Island::Node& node : island.body.nodes)
        if (node.operation.op->stateful || node.operation.op->timing) cell.operations.push_back(&node.operation);
      cell.reads.merge(reads);
      reads = {island.state};
    }
    for (const int slot : island.outputs) reads_of_slot[slot] = reads;
  }
  return cells;
}

/// Sizes and formats may differ, as they may from one frame to the next.
bool is_same_step(const Operation* a, const Operation* b) {
  const auto same_kind = [](const Type& x, const Type& y) {
    return x.kind() == y.kind() && x.is_list() == y.is_list();
  };
  return a->op == b->op && a->params == b->params && a->ports == b->ports &&
         std::ranges::equal(a->inputs, b->inputs, same_kind);
}

bool is_lasting(const Operation* a, const Operation* b) { return a->op == b->op && has_lasting_state(*a->op); }

}

Names kept_state(const Plan& last, const Plan& next) {
  std::map<std::string, PlannedCell> before = cells_of(last);
  std::map<std::string, PlannedCell> after = cells_of(next);
  Names kept;
  for (auto& [name, cell] : after) {
    const PlannedCell& old = before[name];
    if (std::ranges::equal(old.operations, cell.operations, is_lasting)) {
      cell.reads.clear();
      kept.insert(name);
    } else if (old.reads == cell.reads && std::ranges::equal(old.operations, cell.operations, is_same_step)) {
      kept.insert(name);
    }
  }
  // A restart spreads to the readers, also round a cycle.
  const auto reads_restarted = [&](const std::string& name) { return !std::ranges::includes(kept, after[name].reads); };
  while (std::erase_if(kept, reads_restarted) > 0) {
  }
  return kept;
}

}
