#include "compiler/program.hpp"

#include "core/fail.hpp"
#include "skerry/model.hpp"

namespace skerry {

std::string Instruction::runner() const {
  if (model()) return operation.params.model("model")->engine;
  return backend == nullptr ? "" : backend->name();
}

std::string Program::title(const Instruction& instruction) const {
  const std::string& name = marks(instruction).name;
  return name.empty() ? fmt::format("the {} step", instruction.operation.op->name) : fmt::format("step '{}'", name);
}

bool Program::by_entry(const Instruction& instruction, std::size_t index) const {
  return code[instruction.arguments[index]].type.is_list() && !instruction.operation.inputs[index].is_list();
}

bool Program::mapped(const Instruction& instruction) const {
  for (std::size_t index = 0; index < instruction.arguments.size(); ++index)
    if (by_entry(instruction, index)) return true;
  return false;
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

std::string to_string(const Program& program) {
  std::string text;
  for (int number = 0; number < program.size(); ++number) {
    const Instruction& instruction = program.code[number];
    text += fmt::format("%{} = {}", number, describe(instruction.operation));
    for (const int argument : instruction.arguments) text += fmt::format(" %{}", argument);
    text += " : " + to_string(instruction.type);
    if (const std::string& name = program.marks(instruction).name; !name.empty()) text += ", from " + name;
    if (instruction.backend != nullptr || instruction.model()) text += ", on " + instruction.runner();
    if (instruction.pace.domain >= 0) text += fmt::format(", for each of %{}", instruction.pace.domain);
    if (instruction.pace.period > 1) text += fmt::format(", every {} frames", instruction.pace.period);
    if (instruction.island >= 0) text += fmt::format(", in island {}", instruction.island);
    text += '\n';
  }
  for (std::size_t index = 0; index < program.outputs.size(); ++index)
    text += fmt::format("output {} = %{}\n", program.output_names[index], program.outputs[index]);
  return text;
}

}
