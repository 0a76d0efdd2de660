#include "compiler/flat_graph.hpp"

#include "core/fail.hpp"
#include "skerry/model.hpp"

namespace skerry {

std::string Instruction::runner() const {
  if (model()) return operation.params.model("model")->engine;
  return backend == nullptr ? "" : backend->name();
}

std::string FlatGraph::title(const Instruction& instruction) const {
  const std::string& name = marks(instruction).name;
  return name.empty() ? fmt::format("the {} step", steps[instruction.step].op->name) : fmt::format("step '{}'", name);
}

void FlatGraph::rethrow(const Instruction& instruction) const {
  rethrow_in_step(marks(instruction).name, title(instruction));
}

bool FlatGraph::by_entry(const Instruction& instruction, std::size_t index) const {
  return code[instruction.arguments[index]].type.is_list() && !instruction.operation.inputs[index].is_list();
}

bool FlatGraph::mapped(const Instruction& instruction) const {
  for (std::size_t index = 0; index < instruction.arguments.size(); ++index)
    if (by_entry(instruction, index)) return true;
  return false;
}

std::vector<bool> FlatGraph::needed(const std::function<bool(const Instruction&)>& stop) const {
  std::vector<int> write_of(code.size(), -1);
  for (int number = 0; number < size(); ++number)
    if (code[number].is(Form::state_write)) write_of[code[number].arguments.back()] = number;
  std::vector<bool> reached(code.size());
  for (std::vector<int> due = outputs; !due.empty();) {
    const int number = due.back();
    due.pop_back();
    if (number < 0 || reached[number]) continue;
    reached[number] = true;
    if (stop && stop(code[number])) continue;
    due.insert(due.end(), code[number].arguments.begin(), code[number].arguments.end());
    due.push_back(write_of[number]);
  }
  return reached;
}

std::string describe(const Operation& operation) {
  std::string params;
  for (const Param& param : operation.op->params) {
    const ParamValue& value = operation.params[param.name];
    const std::string text = to_string(value);
    const std::string usual = to_string(param.fallback);
    if (value.given() && text != usual && text != "[" + usual + "]")
      params += fmt::format("{}{}: {}", params.empty() ? "" : ", ", param.name, text);
  }
  return params.empty() ? operation.op->name : fmt::format("{}({})", operation.op->name, params);
}

std::string to_string(const FlatGraph& flat) {
  std::string text;
  for (int number = 0; number < flat.size(); ++number) {
    const Instruction& instruction = flat.code[number];
    text += fmt::format("%{} = {}", number, describe(instruction.operation));
    for (const int argument : instruction.arguments) text += fmt::format(" %{}", argument);
    text += " : " + to_string(instruction.type);
    if (const std::string& name = flat.marks(instruction).name; !name.empty()) text += ", from " + name;
    if (instruction.backend != nullptr || instruction.model()) text += ", on " + instruction.runner();
    if (instruction.rate.domain >= 0) text += fmt::format(", for each of %{}", instruction.rate.domain);
    if (instruction.rate.period > 1) text += fmt::format(", every {} frames", instruction.rate.period);
    if (instruction.island >= 0) text += fmt::format(", in island {}", instruction.island);
    text += '\n';
  }
  for (std::size_t index = 0; index < flat.outputs.size(); ++index)
    text += fmt::format("output {} = %{}\n", flat.output_names[index], flat.outputs[index]);
  return text;
}

}
