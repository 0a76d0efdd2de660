#include <algorithm>
#include <unordered_map>

#include "compiler/passes.hpp"

namespace skerry {
namespace {

void assign_roles(std::span<Instruction> parts, const Op* written) {
  const auto own = [&](const Instruction& part) { return part.operation.op == written; };
  const bool has_own = std::ranges::any_of(parts, own);
  const bool has_model = std::ranges::any_of(parts, &Instruction::model);
  for (Instruction& part : parts) {
    const bool aside = has_own || (has_model && !part.model()) || part.is(Form::record) || part.is(Form::field);
    part.role = aside ? Role::helper : Role::part;
    if (own(part)) part.role = Role::own;
  }
}

/// Names state after the user's step, so that the plan for another format finds it again.
void name_states(FlatGraph& flat) {
  std::unordered_map<std::string, int> repeats;
  for (Instruction& instruction : flat.code) {
    if (instruction.is(Form::state_write)) {
      instruction.state = flat.code[instruction.arguments.back()].state;
    } else if (instruction.operation.op->stateful || instruction.timing.lookahead > 0 ||
               instruction.timing.asynchronous) {
      const std::string name = flat.marks(instruction).name + "/" + instruction.operation.op->name;
      instruction.state = name + "/" + std::to_string(repeats[name]++);
    }
  }
}

}

FlatGraph flatten(const TypedGraph& typed) {
  FlatGraph flat;
  flat.code.reserve(typed.steps.size());
  std::unordered_map<const Node*, int> number_of(typed.steps.size());
  const auto is_new = [&](const Node& node) { return number_of.try_emplace(&node, -1).second; };
  for (const auto& [step, written] : typed.steps) {
    const int first = flat.size();
    for (const Value& value : in_order({&primitive(step), 1}, is_new)) {
      const Node& node = value.node();
      number_of[&node] = flat.size();
      Instruction& instruction = flat.code.emplace_back();
      instruction.operation = node.operation;
      instruction.type = node.type;
      instruction.timing = timing_of(node.operation);
      instruction.step = static_cast<int>(flat.steps.size());
      if (node.is(Form::constant)) instruction.constant = node.operation.params.tensor("value");
      for (const Value& argument : node.inputs) instruction.arguments.push_back(number_of.at(&argument.node()));
    }
    assign_roles(std::span(flat.code).subspan(first), step.node().operation.op);
    flat.steps.push_back(written);
  }
  for (const Value& input : typed.graph.inputs) {
    const auto found = number_of.find(&input.node());
    flat.inputs.push_back(found == number_of.end() ? -1 : found->second);
  }
  for (const Value& output : typed.graph.outputs) flat.outputs.push_back(number_of.at(&primitive(output).node()));
  flat.output_names = typed.output_names;
  name_states(flat);
  return flat;
}

}
