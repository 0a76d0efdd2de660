#include "api/prune.hpp"

#include <algorithm>
#include <utility>

#include "store/codec.hpp"

namespace skerry {

Plan pruned(Plan plan, std::span<const int> outputs) {
  std::vector<bool> needed(plan.slots.size());
  for (const int slot : outputs) needed[slot] = true;
  std::vector<bool> kept(plan.islands.size());
  // A read that turns out to be needed needs the write at the end of its cycle, which the walk has passed by then.
  for (bool grown = true; std::exchange(grown, false);) {
    for (std::size_t index = plan.islands.size(); index-- > 0;) {
      const PlannedIsland& island = plan.islands[index];
      const bool wanted = island.is(Form::state_write)
                              ? bool{needed[island.inputs.back()]}
                              : std::ranges::any_of(island.outputs, [&](int slot) { return bool{needed[slot]}; });
      if (kept[index] || !wanted) continue;
      kept[index] = true;
      grown = true;
      for (const int slot : island.inputs) needed[slot] = true;
      for (const int slot : island.outputs) needed[slot] = true;
    }
  }
  std::vector<PlannedIsland> islands;
  for (std::size_t index = 0; index < kept.size(); ++index)
    if (kept[index]) islands.push_back(std::move(plan.islands[index]));
  plan.islands = std::move(islands);
  plan.outputs.assign(outputs.begin(), outputs.end());
  plan.output_names.clear();

  std::vector<Slot> slots;
  std::vector<int> renumbered(plan.slots.size(), -1);
  for (std::size_t slot = 0; slot < needed.size(); ++slot) {
    if (!needed[slot]) continue;
    renumbered[slot] = static_cast<int>(slots.size());
    slots.push_back(std::move(plan.slots[slot]));
  }
  plan.slots = std::move(slots);
  const auto renumber = [&](std::vector<int>& numbers) {
    for (int& slot : numbers) slot = slot < 0 ? slot : renumbered[slot];
  };
  renumber(plan.inputs);
  renumber(plan.outputs);
  for (PlannedIsland& island : plan.islands) {
    renumber(island.inputs);
    renumber(island.outputs);
  }
  connect_slots(plan);
  return plan;
}

std::size_t count_ops(const Plan& plan) {
  std::size_t count = 0;
  for (const PlannedIsland& island : plan.islands) count += island.body.nodes.size();
  return count;
}

}  // namespace skerry
