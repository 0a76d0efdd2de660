// Turns the partitioned graph into a `Plan`.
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
  explicit Planner(const FlatGraph& flat) : flat_(flat), slot_of_(flat.code.size(), -1), local_(flat.code.size()) {}

  Plan run() {
    std::vector<std::vector<int>> members(flat_.islands.size());
    for (int number = 0; number < flat_.size(); ++number)
      if (const int island = flat_.code[number].island; island >= 0) members[island].push_back(number);
    add_slots();
    for (const IslandLabel& label : flat_.islands)
      if (!label.tag.empty()) island_names_.take(label.tag);
    plan_.islands.reserve(members.size());
    for (const std::vector<int>& island : members) add_island(island);
    for (const int input : flat_.inputs) plan_.inputs.push_back(input < 0 ? -1 : slot_of_[input]);
    for (const int output : flat_.outputs) {
      plan_.outputs.push_back(slot_of_[output]);
      plan_.slots[slot_of_[output]].kept = true;
    }
    plan_.output_names = flat_.output_names;
    return std::move(plan_);
  }

 private:
  /// The last op of a step has the step's name, and the ones before it add their own.
  std::string name_of(int number) const {
    const Instruction& instruction = flat_.code[number];
    const std::string& name = flat_.marks(instruction).name;
    const std::string& op = instruction.operation.op->name;
    if (instruction.is(Form::constant) && instruction.type.shape().empty()) return op;
    if (name.empty()) return flat_.op_name(instruction);
    const bool last = number + 1 == flat_.size() || flat_.marks(flat_.code[number + 1]).name != name;
    return last ? name : name + "." + op;
  }

  void add_slots() {
    std::vector<bool> crosses(flat_.code.size());
    for (const int output : flat_.outputs) crosses[output] = true;
    for (const Instruction& reader : flat_.code)
      for (const int read : reader.arguments)
        if (flat_.code[read].island != reader.island) crosses[read] = true;
    // Every island has an output, though nothing may read that of a write.
    for (int number = 0; number < flat_.size(); ++number)
      if (flat_.code[number].is(Form::state_write)) crosses[number] = true;
    Names names;
    for (int number = 0; number < flat_.size(); ++number) {
      if (!crosses[number]) continue;
      const Instruction& instruction = flat_.code[number];
      slot_of_[number] = static_cast<int>(plan_.slots.size());
      plan_.slots.push_back({names.take(name_of(number)), instruction.type, instruction.constant, instruction.island});
    }
  }

  /// The island's inputs, by instruction and by whether they are taken entry by entry.
  std::map<std::pair<int, bool>, int> add_inputs(PlannedIsland& island, const std::vector<int>& members) {
    std::map<std::pair<int, bool>, int> inputs;
    for (const int number : members) {
      const Instruction& reader = flat_.code[number];
      for (std::size_t index = 0; index < reader.arguments.size(); ++index) {
        const int read = reader.arguments[index];
        const bool by_entry = flat_.by_entry(reader, index);
        if (flat_.code[read].island == reader.island ||
            !inputs.try_emplace({read, by_entry}, static_cast<int>(island.inputs.size())).second)
          continue;
        island.inputs.push_back(slot_of_[read]);
        island.mapped.push_back(by_entry);
        island.body.inputs.push_back({reader.operation.inputs[index], by_entry ? Data() : flat_.code[read].constant});
        plan_.slots[slot_of_[read]].readers.push_back(reader.island);
      }
    }
    return inputs;
  }

  void add_island(const std::vector<int>& members) {
    const Instruction& last = flat_.code[members.back()];
    const IslandLabel& label = flat_.islands[last.island];
    PlannedIsland island{.backend = last.runner(),
                         .period = last.rate.period,
                         .lookahead = Lookahead::of(last.timing),
                         .branch = last.rate.branch};
    if (last.timing.asynchronous && !last.arguments.empty())
      if (const int read = flat_.code[last.arguments[0]].rate.branch; read != island.branch) island.latest_of = read;
    plan_.branches = std::max(plan_.branches, island.branch + 1);
    if (last.model()) island.model = last.operation.params.model("model");
    island.name = label.tag;
    if (label.tag.empty())
      island.name = island_names_.take(island.model ? island.model->options.name : name_of(members.back()));
    const auto inputs = add_inputs(island, members);
    for (const int number : members) {
      const Instruction& instruction = flat_.code[number];
      local_[number] = static_cast<int>(island.inputs.size() + island.body.nodes.size());
      Island::Node& node = island.body.nodes.emplace_back(Island::Node{instruction.operation, {}});
      for (std::size_t index = 0; index < instruction.arguments.size(); ++index) {
        const int read = instruction.arguments[index];
        const bool inside = flat_.code[read].island == instruction.island;
        node.arguments.push_back(inside ? local_[read] : inputs.at({read, flat_.by_entry(instruction, index)}));
      }
      if (slot_of_[number] >= 0) {
        island.outputs.push_back(slot_of_[number]);
        island.body.outputs.push_back(local_[number]);
      }
      if (!instruction.state.empty()) island.state += instruction.state + " on " + island.backend + ";";
      island.origins.push_back(flat_.marks(instruction).name);
      for (const std::string& refusal : instruction.refusals)
        island.notes.push_back(fmt::format("{} is not on {}", instruction.operation.op->name, refusal));
    }
    for (const auto& [other, reason] : label.apart)
      island.notes.push_back(fmt::format("apart from '{}': {}", plan_.islands[other].name, reason));
    plan_.islands.push_back(std::move(island));
  }

  const FlatGraph& flat_;
  Plan plan_;
  Names island_names_;
  std::vector<int> slot_of_;
  /// Each instruction's number within its island.
  std::vector<int> local_;
};

}

Plan plan_memory(const FlatGraph& flat) { return Planner(flat).run(); }

}
