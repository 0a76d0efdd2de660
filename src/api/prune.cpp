#include "api/prune.hpp"

#include <algorithm>

#include "store/codec.hpp"

namespace skerry {

Plan pruned(Plan plan, std::span<const int> outputs) {
  std::vector<bool> needed(plan.slots.size());
  for (const int slot : outputs) needed[slot] = true;
  std::vector<Step> steps;
  for (std::size_t index = plan.steps.size(); index-- > 0;) {
    Step& step = plan.steps[index];
    if (std::ranges::none_of(step.outputs, [&](int slot) { return bool{needed[slot]}; })) continue;
    for (const int slot : step.inputs) needed[slot] = true;
    for (const int slot : step.outputs) needed[slot] = true;
    steps.push_back(std::move(step));
  }
  std::ranges::reverse(steps);
  plan.steps = std::move(steps);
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
  for (Step& step : plan.steps) {
    renumber(step.inputs);
    renumber(step.outputs);
  }
  store::connect_slots(plan);
  return plan;
}

std::size_t count_ops(const Plan& plan) {
  std::size_t count = 0;
  for (const Step& step : plan.steps) count += step.island.nodes.size();
  return count;
}

}  // namespace skerry
