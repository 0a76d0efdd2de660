#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "compiler/passes.hpp"
#include "core/fail.hpp"

namespace skerry {
namespace {

/// Hands out each wanted name once, and then with a number after it.
class Names {
 public:
  std::string take(const std::string& wanted) {
    std::string name = wanted;
    while (!taken_.insert(name).second) name = fmt::format("{}_{}", wanted, ++repeats_[wanted] + 1);
    return name;
  }

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> repeats_;
};

class Planner {
 public:
  explicit Planner(const Program& program)
      : program_(program), slot_of_(program.code.size(), -1), local_(program.code.size()) {}

  Plan run() {
    std::vector<std::vector<int>> members(program_.islands.size());
    for (int number = 0; number < program_.size(); ++number)
      if (const int island = program_.code[number].island; island >= 0) members[island].push_back(number);
    add_slots();
    for (const IslandLabel& label : program_.islands)
      if (!label.tag.empty()) step_names_.take(label.tag);
    plan_.steps.reserve(members.size());
    for (const std::vector<int>& island : members) add_step(island);
    for (const int input : program_.inputs) plan_.inputs.push_back(input < 0 ? -1 : slot_of_[input]);
    for (const int output : program_.outputs) {
      plan_.outputs.push_back(slot_of_[output]);
      plan_.slots[slot_of_[output]].kept = true;
    }
    plan_.output_names = program_.output_names;
    return std::move(plan_);
  }

 private:
  /// The last op of a step has the step's name, and the ones before it add their own.
  std::string name_of(int number) const {
    const Instruction& instruction = program_.code[number];
    const std::string& name = program_.marks(instruction).name;
    const std::string& op = instruction.operation.op->name;
    if (name.empty() || (instruction.is("constant") && instruction.type.shape().empty())) return op;
    const bool last = number + 1 == program_.size() || program_.marks(program_.code[number + 1]).name != name;
    return last ? name : name + "." + op;
  }

  void add_slots() {
    std::vector<bool> crosses(program_.code.size());
    for (const int output : program_.outputs) crosses[output] = true;
    for (const Instruction& reader : program_.code)
      for (const int read : reader.arguments)
        if (program_.code[read].island != reader.island) crosses[read] = true;
    Names names;
    for (int number = 0; number < program_.size(); ++number) {
      if (!crosses[number]) continue;
      const Instruction& instruction = program_.code[number];
      slot_of_[number] = static_cast<int>(plan_.slots.size());
      plan_.slots.push_back({names.take(name_of(number)), instruction.type, instruction.constant, instruction.island});
    }
  }

  /// The island's inputs, by instruction and by whether they are taken entry by entry.
  std::map<std::pair<int, bool>, int> add_inputs(Step& step, const std::vector<int>& members) {
    std::map<std::pair<int, bool>, int> inputs;
    for (const int number : members) {
      const Instruction& reader = program_.code[number];
      for (std::size_t index = 0; index < reader.arguments.size(); ++index) {
        const int read = reader.arguments[index];
        const bool by_entry = program_.by_entry(reader, index);
        if (program_.code[read].island == reader.island ||
            !inputs.try_emplace({read, by_entry}, static_cast<int>(step.inputs.size())).second)
          continue;
        step.inputs.push_back(slot_of_[read]);
        step.mapped.push_back(by_entry);
        step.island.inputs.push_back(
            {reader.operation.inputs[index], by_entry ? Data() : program_.code[read].constant});
        plan_.slots[slot_of_[read]].readers.push_back(reader.island);
      }
    }
    return inputs;
  }

  void add_step(const std::vector<int>& members) {
    const Instruction& last = program_.code[members.back()];
    const IslandLabel& label = program_.islands[last.island];
    Step step{.backend = last.runner(), .period = last.pace.period, .branch = last.pace.branch};
    if (last.is("latest"))
      if (const int read = program_.code[last.arguments[0]].pace.branch; read != step.branch) step.latest_of = read;
    plan_.branches = std::max(plan_.branches, step.branch + 1);
    if (last.model()) step.model = last.operation.params.model("model");
    step.name = label.tag;
    if (label.tag.empty())
      step.name = step_names_.take(step.model ? step.model->options.name : name_of(members.back()));
    const auto inputs = add_inputs(step, members);
    for (const int number : members) {
      const Instruction& instruction = program_.code[number];
      local_[number] = static_cast<int>(step.inputs.size() + step.island.nodes.size());
      Island::Node& node = step.island.nodes.emplace_back(Island::Node{instruction.operation, {}});
      for (std::size_t index = 0; index < instruction.arguments.size(); ++index) {
        const int read = instruction.arguments[index];
        const bool inside = program_.code[read].island == instruction.island;
        node.arguments.push_back(inside ? local_[read] : inputs.at({read, program_.by_entry(instruction, index)}));
      }
      if (slot_of_[number] >= 0) {
        step.outputs.push_back(slot_of_[number]);
        step.island.outputs.push_back(local_[number]);
      }
      step.stateful |= instruction.operation.op->stateful;
      step.origins.push_back(program_.marks(instruction).name);
      for (const std::string& refusal : instruction.refusals)
        step.notes.push_back(fmt::format("{} is not on {}", instruction.operation.op->name, refusal));
    }
    for (const auto& [island, reason] : label.apart)
      step.notes.push_back(fmt::format("apart from '{}': {}", plan_.steps[island].name, reason));
    plan_.steps.push_back(std::move(step));
  }

  const Program& program_;
  Plan plan_;
  Names step_names_;
  std::vector<int> slot_of_;
  /// Each instruction's number within its island.
  std::vector<int> local_;
};

}

Plan plan_memory(const Program& program) { return Planner(program).run(); }

}
