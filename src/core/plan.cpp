#include "core/plan.hpp"

#include <algorithm>

#include "core/channels_last.hpp"
#include "core/fail.hpp"
#include "core/node.hpp"
#include "core/pixel_aspect.hpp"

namespace skerry {

bool PlannedIsland::is_mapped() const { return std::ranges::find(mapped, true) != mapped.end(); }

std::string PlannedIsland::title(std::optional<std::size_t> node) const {
  if (node && !origins[*node].empty()) return fmt::format("step '{}'", origins[*node]);
  std::vector<std::string> names;
  for (const std::string& origin : origins)
    if (const std::string quoted = "'" + origin + "'";
        !origin.empty() && std::ranges::find(names, quoted) == names.end())
      names.push_back(quoted);
  if (names.size() == 1) return "step " + names[0];
  return names.empty() ? fmt::format("island '{}'", name) : fmt::format("island '{}' of steps {}", name, listed(names));
}

std::exception_ptr PlannedIsland::blame(const std::exception_ptr& error, std::optional<std::size_t> node) const {
  if (!context_of(error).step.empty()) return error;
  return within(title(node), {.step = origins[node.value_or(0)]}, error);
}

void PlannedIsland::rethrow(std::optional<std::size_t> node) const {
  std::rethrow_exception(blame(std::current_exception(), node));
}

std::vector<Shape> PlannedIsland::item_shapes() const {
  std::vector<Shape> shapes;
  for (const Type& type : model_input_types(body.nodes[0].operation)) shapes.push_back(type.shape());
  return shapes;
}

Type PlannedIsland::type_of(std::size_t node, std::span<const Type> values) const {
  const auto& [planned, arguments] = body.nodes[node];
  const auto as_planned = [&](const Type& type, int value) {
    return type == values[value] && values[value].pixel_aspect() == 1;
  };
  if (std::ranges::equal(planned.inputs, arguments, as_planned)) return planned.output;
  Operation sized = planned;
  for (std::size_t index = 0; index < arguments.size(); ++index) sized.inputs[index] = values[arguments[index]];
  try {
    sized.output = infer_type(sized);
    // The pixels' aspect must not change a size that the plan has fixed.
    if (sized.inputs == planned.inputs && sized.output != planned.output) return planned.output;
    return with_inherited_aspect(sized);
  } catch (...) {
    rethrow_in_step(origins[node]);
  }
}

void connect_slots(Plan& plan) {
  for (Slot& slot : plan.slots) {
    slot.writer = -1;
    slot.readers.clear();
    slot.kept = false;
  }
  for (int island = 0; island < std::ssize(plan.islands); ++island) {
    for (const int slot : plan.islands[island].inputs) plan.slots[slot].readers.push_back(island);
    for (const int slot : plan.islands[island].outputs) plan.slots[slot].writer = island;
  }
  for (const int slot : plan.outputs) plan.slots[slot].kept = true;
}

}
