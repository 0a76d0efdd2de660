#include "runtime/kept_state.hpp"

#include <algorithm>
#include <map>

#include "core/lasting_state.hpp"

namespace skerry {
namespace {

using Operations = std::vector<const Operation*>;

/// The two ends of a cycle share a cell.
std::map<std::string, Operations> operations_by_cell(const Plan& plan) {
  std::map<std::string, Operations> cells;
  for (const PlannedIsland& island : plan.islands)
    for (const Island::Node& node : island.body.nodes)
      if (!island.state.empty() && (node.operation.op->stateful || node.operation.op->timing))
        cells[island.state].push_back(&node.operation);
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

std::set<std::string> kept_state(const Plan& last, const Plan& next) {
  std::map<std::string, Operations> before = operations_by_cell(last);
  std::map<std::string, Operations> after = operations_by_cell(next);
  std::set<std::string> kept;
  for (const auto& [cell, operations] : after) kept.insert(cell);
  // For each slot: whether it depends on state that starts again.
  std::vector<bool> restarted(next.slots.size());
  for (const PlannedIsland& island : next.islands) {
    bool restarts = std::ranges::any_of(island.inputs, [&](int slot) { return bool{restarted[slot]}; });
    if (const std::string& cell = island.state; !cell.empty()) {
      const bool lasts = std::ranges::equal(before[cell], after[cell], is_lasting);
      restarts = !lasts && (restarts || !std::ranges::equal(before[cell], after[cell], is_same_step));
      if (restarts) kept.erase(cell);
    }
    for (const int slot : island.outputs) restarted[slot] = restarts;
  }
  return kept;
}

}
