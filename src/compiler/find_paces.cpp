#include <algorithm>
#include <limits>
#include <numeric>

#include "compiler/passes.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

constexpr int none = -1;

/// What several inputs have in common: nothing, the one thing that some of them have, or else something new.
int join(int so_far, int next, int fresh) {
  if (next == none || next == so_far) return so_far;
  return so_far == none ? next : fresh;
}

bool needs(const Instruction& instruction, std::size_t index) { return !port_of(instruction.operation, index).whole; }

/// Whether its readers may find it unusable although its own inputs were fine.
bool may_be_missing(const Instruction& instruction) {
  return instruction.type.kind() == Kind::region || instruction.operation.output.is_list() ||
         instruction.operation.op->stateful || instruction.operation.op->sized_by_data ||
         (instruction.backend != nullptr && instruction.backend->name() == "user");
}

/// An op whose readers all wait on one gate may wait on it too, and so fuse with them.
void hoist_gates(Program& program) {
  constexpr int unread = -2;
  constexpr int always = -3;
  std::vector<int> wanted(program.code.size(), unread);
  for (const int output : program.outputs) wanted[output] = always;
  for (int number = program.size(); number-- > 0;) {
    Instruction& instruction = program.code[number];
    if (wanted[number] >= 0) instruction.pace.gate = wanted[number];
    for (std::size_t index = 0; index < instruction.arguments.size(); ++index) {
      const int argument = instruction.arguments[index];
      const bool follows = needs(instruction, index) && program.code[argument].backend == instruction.backend &&
                           (wanted[argument] == unread || wanted[argument] == instruction.pace.gate);
      wanted[argument] = follows ? instruction.pace.gate : always;
    }
  }
}

/// Each `latest` starts a branch, and branches that share an op become one.
void find_branches(Program& program) {
  constexpr int unread = -1;
  std::vector<int> joined{0};
  const auto find = [&](int branch) {
    while (joined[branch] != branch) branch = joined[branch] = joined[joined[branch]];
    return branch;
  };
  std::vector<int> branch_of(program.code.size(), unread);
  for (const int output : program.outputs) branch_of[output] = 0;
  for (int number = program.size(); number-- > 0;) {
    int reader = branch_of[number];
    if (program.code[number].is("latest")) reader = joined.emplace_back(static_cast<int>(joined.size()));
    for (const int argument : program.code[number].arguments) {
      int& branch = branch_of[argument];
      if (program.code[argument].leaf() || branch == 0 || reader == 0) {
        branch = 0;
      } else if (branch == unread) {
        branch = reader;
      } else {
        joined[find(branch)] = find(reader);
      }
    }
  }
  for (int number = 0; number < program.size(); ++number) program.code[number].pace.branch = find(branch_of[number]);
}

}

void find_paces(Program& program) {
  // What each value hands on to the ops that read it.
  std::vector<Pace> given(program.code.size());
  for (int number = 0; number < program.size(); ++number) {
    Instruction& instruction = program.code[number];
    Pace& pace = instruction.pace;
    const auto slow_to = [&](int period) {
      pace.period = static_cast<int>(
          std::min<std::int64_t>(std::lcm<std::int64_t>(pace.period, period), std::numeric_limits<int>::max()));
    };
    for (std::size_t index = 0; index < instruction.arguments.size(); ++index) {
      if (!needs(instruction, index)) continue;
      const Pace& argument = given[instruction.arguments[index]];
      pace.domain = join(pace.domain, argument.domain, number);
      pace.gate = join(pace.gate, argument.gate, number);
      slow_to(argument.period);
    }
    if (instruction.is("every")) slow_to(instruction.operation.params.integer("n"));
    given[number] = pace;
    if (instruction.operation.output.is_list()) given[number].domain = number;
    if (may_be_missing(instruction)) given[number].gate = number;
  }
  hoist_gates(program);
  find_branches(program);
  for (Instruction& instruction : program.code)
    if (instruction.backend == nullptr || runs_op_by_op(*instruction.backend)) instruction.pace.gate = none;
}

}
