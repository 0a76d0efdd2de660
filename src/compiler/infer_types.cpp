#include <unordered_map>

#include "compiler/passes.hpp"
#include "core/fail.hpp"

namespace skerry {

TypedGraph infer_types(const Graph& graph, std::span<const Type> inputs) {
  invariant(inputs.size() == graph.inputs.size());
  const std::vector<Value> order = in_order(graph.outputs);
  std::unordered_map<const Node*, std::size_t> place_of(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) place_of[&order[place].node()] = place;

  std::vector<Marks> marks(order.size());
  for (std::size_t place = order.size(); place-- > 0;) {
    const Node& node = order[place].node();
    const std::string name = node.marks.name.empty() ? marks[place].name : node.marks.name;
    marks[place] = {name, node.marks.pin, node.marks.tag};
    for (const Value& argument : node.inputs) marks[place_of[&argument.node()]].name = name;
  }

  TypedGraph typed;
  std::unordered_map<const Node*, std::size_t> input_index;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    input_index[&graph.inputs[index].node()] = index;
    typed.graph.inputs.push_back(input(graph.inputs[index].name(), inputs[index]));
  }
  const auto rebuilt = [&](const Value& value) { return typed.steps[place_of[&value.node()]].first; };
  const auto retype = [&](const Value& value) {
    const Node& node = value.node();
    if (node.is("constant")) return value;
    if (node.is("input")) {
      const Value& given = typed.graph.inputs[input_index.at(&node)];
      if (!given.type().known()) refuse("the input has no data or type, and an output needs it; give it one");
      return given;
    }
    std::vector<Value> arguments;
    arguments.reserve(node.inputs.size());
    for (const Value& argument : node.inputs) arguments.push_back(rebuilt(argument));
    return rebuild(node, arguments);
  };
  for (std::size_t place = 0; place < order.size(); ++place) {
    try {
      typed.steps.emplace_back(retype(order[place]), marks[place]);
    } catch (...) {
      if (marks[place].name.empty()) throw;
      rethrow_within(fmt::format("step '{}'", marks[place].name));
    }
  }
  for (const Value& output : graph.outputs) typed.graph.outputs.push_back(rebuilt(output));
  typed.output_names = output_names(graph);
  return typed;
}

}
