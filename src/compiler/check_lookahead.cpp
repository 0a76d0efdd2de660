#include <algorithm>

#include "compiler/passes.hpp"
#include "core/components.hpp"
#include "core/limits.hpp"

namespace skerry {
namespace {

/// For each island, the islands that it waits for, on this frame or on the last.
std::vector<std::vector<int>> waits_for(const Plan& plan) {
  std::vector<std::vector<int>> edges(plan.islands.size());
  for (int number = 0; number < std::ssize(edges); ++number) {
    const PlannedIsland& island = plan.islands[number];
    for (const int slot : island.inputs)
      if (const int writer = plan.slots[slot].writer; writer >= 0) edges[number].push_back(writer);
    if (island.is(Form::state_write)) edges[plan.slots[island.inputs.back()].writer].push_back(number);
  }
  return edges;
}

/// Without its one write, a cycle's next frame would wait for ever. Only `run_detector` opens one that it does not
/// close.
void check_cycles_closed(const Plan& plan) {
  for (const PlannedIsland& read : plan.islands) {
    if (!read.is(Form::state_read)) continue;
    const auto closes = [&](const PlannedIsland& write) {
      return write.is(Form::state_write) && write.state == read.state;
    };
    if (std::ranges::count_if(plan.islands, closes) != 1)
      refuse_step(read.origins[0], read.title(),
                  "`every: auto` chooses its frames by the boxes, so exactly one `to_boxes` that an output needs must "
                  "follow; or give `every` a number");
  }
}

}

void check_lookahead(const Plan& plan) {
  check_cycles_closed(plan);
  std::vector<int> component;
  std::int64_t frames = 0;
  for (std::size_t number = 0; number < plan.islands.size(); ++number) {
    const PlannedIsland& island = plan.islands[number];
    if (island.lookahead.frames == 0) continue;
    // How many frames lie within some seconds is not known yet, so such a step has the limit to itself.
    frames += island.lookahead.timed() && island.lookahead.frames <= max_lookahead ? 0 : island.lookahead.frames;
    if (frames > max_lookahead)
      refuse_step(island.origins[0], island.title(),
                  "with it the steps look {} frames ahead, over the limit of {}; look less far", frames, max_lookahead);
    if (component.empty()) component = strong_components(waits_for(plan));
    if (std::ranges::count(component, component[number]) > 1)
      refuse_step(island.origins[0], island.title(),
                  "it looks ahead within a cycle, so a frame would wait for itself; move it out of the cycle");
  }
}

}
