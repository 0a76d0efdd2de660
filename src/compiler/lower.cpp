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
    const bool aside = has_own || (has_model && !part.model()) || part.is("record") || part.is("field");
    part.role = aside ? Role::helper : Role::part;
    if (own(part)) part.role = Role::own;
  }
}

}

Program lower(const TypedGraph& typed) {
  Program program;
  program.code.reserve(typed.steps.size());
  std::unordered_map<const Node*, int> number_of(typed.steps.size());
  const auto is_new = [&](const Node& node) { return number_of.try_emplace(&node, -1).second; };
  for (const auto& [step, marks] : typed.steps) {
    const int first = program.size();
    for (const Value& value : in_order({&primitive(step), 1}, is_new)) {
      const Node& node = value.node();
      number_of[&node] = program.size();
      Instruction& instruction = program.code.emplace_back();
      instruction.operation = node.operation;
      instruction.type = node.type;
      instruction.step = static_cast<int>(program.steps.size());
      if (node.is("constant")) instruction.constant = node.operation.params.tensor("value");
      for (const Value& argument : node.inputs) instruction.arguments.push_back(number_of.at(&argument.node()));
    }
    assign_roles(std::span(program.code).subspan(first), step.node().operation.op);
    program.steps.push_back(marks);
  }
  for (const Value& input : typed.graph.inputs) {
    const auto found = number_of.find(&input.node());
    program.inputs.push_back(found == number_of.end() ? -1 : found->second);
  }
  for (const Value& output : typed.graph.outputs) program.outputs.push_back(number_of.at(&primitive(output).node()));
  program.output_names = typed.output_names;
  return program;
}

}
