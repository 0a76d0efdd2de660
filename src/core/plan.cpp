#include "core/plan.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry {

bool Step::is_mapped() const { return std::ranges::find(mapped, true) != mapped.end(); }

std::string Step::title() const {
  std::vector<std::string> names;
  for (const std::string& origin : origins)
    if (const std::string quoted = "'" + origin + "'";
        !origin.empty() && std::ranges::find(names, quoted) == names.end())
      names.push_back(quoted);
  if (names.size() == 1) return "step " + names[0];
  return names.empty() ? fmt::format("island '{}'", name) : fmt::format("island '{}' of steps {}", name, listed(names));
}

std::vector<Shape> Step::item_shapes() const {
  std::vector<Shape> shapes;
  for (const Type& type : island.nodes[0].operation.inputs) shapes.push_back(type.shape());
  return shapes;
}

Type Step::type_of(std::size_t node, std::span<const Type> values) const {
  const auto& [planned, arguments] = island.nodes[node];
  if (std::ranges::equal(planned.inputs, arguments, {}, {}, [&](int value) -> const Type& { return values[value]; }))
    return planned.output;
  Operation sized = planned;
  for (std::size_t index = 0; index < arguments.size(); ++index) sized.inputs[index] = values[arguments[index]];
  try {
    return infer_type(sized);
  } catch (...) {
    if (origins[node].empty()) throw;
    rethrow_within(fmt::format("step '{}'", origins[node]));
  }
}

}
