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

/// The islands that read a slot, or a copy of it in another memory space.
std::vector<int> final_readers(const Plan& plan, const Slot& slot, bool& kept) {
  std::vector<int> readers;
  kept |= slot.kept;
  for (const int reader : slot.readers) {
    const PlannedIsland& island = plan.islands[reader];
    if (island.is(Form::copy)) {
      std::ranges::copy(final_readers(plan, plan.slots[island.outputs[0]], kept), std::back_inserter(readers));
    } else {
      readers.push_back(reader);
    }
  }
  return readers;
}

/// Adds an island that reads the slot. False if it needs the picture as it is.
bool add_scaling(const Plan& plan, int number, int slot, Demand& demand) {
  const PlannedIsland& island = plan.islands[number];
  if (island.is(Form::copy)) {
    // It copies the smaller picture, so all its readers must be ones that scale.
    Demand of_copy;
    const std::vector<int>& readers = plan.slots[island.outputs[0]].readers;
    const auto allows = [&](int reader) { return add_scaling(plan, reader, island.outputs[0], of_copy); };
    if (!std::ranges::all_of(readers, allows) || of_copy.scaling_islands != readers) return false;
    std::ranges::move(of_copy.scaled, std::back_inserter(demand.scaled));
    demand.scaling_islands.push_back(number);
    return true;
  }
  bool scales = false;
  bool measures = false;
  for (const auto& [operation, arguments] : island.body.nodes) {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if (arguments[index] >= std::ssize(island.inputs) || island.inputs[arguments[index]] != slot) continue;
      if (ScaledSize scaled = scaled_size(operation, index)) {
        demand.scaled.push_back(std::move(scaled));
        scales = true;
      } else if (reads_only_size(operation, index)) {
        measures = true;
      } else {
        return false;
      }
    }
  }
  if (scales) demand.scaling_islands.push_back(number);
  return scales != measures;
}

}

int Demand::shrink_factor(Size picture) const {
  const auto suffices = [&](Size upright, int factor) {
    return std::ranges::all_of(scaled, [&](const ScaledSize& scale) {
      const Size least = scale(upright);
      return upright.width / factor >= least.width && upright.height / factor >= least.height;
    });
  };
  for (int factor = 8; factor > 1 && !scaled.empty(); factor /= 2)
    if (suffices(picture, factor) && suffices({picture.height, picture.width}, factor)) return factor;
  return 1;
}

Demand demand_of(const Plan& plan, std::size_t input) {
  if (plan.inputs[input] < 0) return {};
  const Slot& slot = plan.slots[plan.inputs[input]];
  bool kept = false;
  const std::vector<int> readers = final_readers(plan, slot, kept);
  if (kept || readers.empty() || slot.type.kind() != Kind::image || slot.type.is_list()) return {};
  std::vector<int> periods;
  periods.reserve(readers.size());
  for (const int reader : readers) periods.push_back(reading_period(plan.islands[reader]));
  std::ranges::sort(periods);
  Demand demand{.periods = {}};
  for (const int period : periods)
    if (!demand.needs(period)) demand.periods.push_back(period);
  const auto allows = [&](int reader) { return add_scaling(plan, reader, plan.inputs[input], demand); };
  if (slot.type.size() != Size() || !std::ranges::all_of(slot.readers, allows)) return {.periods = demand.periods};
  return demand;
}

}
