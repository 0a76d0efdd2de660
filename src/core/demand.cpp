#include "core/demand.hpp"

#include "core/node.hpp"
#include "core/plan.hpp"
#include "core/type_rules.hpp"

namespace skerry {
namespace {

/// An island that has a period because an input of it is skipped does not run between. One that makes the period itself
/// does, and leaves its input unread only if it is a plain gate.
int reading_period(const PlannedIsland& island) {
  if (island.lookahead.frames > 0) return 1;
  for (const Island::Node& node : island.body.nodes) {
    const Op& op = *node.operation.op;
    const bool makes_period = op.timing && op.timing(node.operation.params).period > 1;
    if (makes_period && (op.stateful || !forwards(op))) return 1;
  }
  return island.period;
}

}

Demand demand_of(const Plan& plan, std::size_t input) {
  if (plan.inputs[input] < 0) return {};
  const Slot& slot = plan.slots[plan.inputs[input]];
  if (slot.kept || slot.readers.empty() || slot.type.kind() != Kind::image || slot.type.is_list()) return {};
  std::vector<int> periods;
  periods.reserve(slot.readers.size());
  for (const int reader : slot.readers) periods.push_back(reading_period(plan.islands[reader]));
  std::ranges::sort(periods);
  Demand demand{.periods = {}};
  for (const int period : periods)
    if (!demand.needs(period)) demand.periods.push_back(period);
  return demand;
}

}
