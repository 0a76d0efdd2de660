// Finds when each op runs, since only ops that always run together can share an island. In
//
//   some: every(frame, 5)   faces: detect(some)   crops: crop_each(frame, faces)   soft: blur(crops)
//
// `faces` has the period 5. `crops` and `soft` have it too, and the domain `faces`: they run once for each of its
// entries. They also have the gate `faces`, since they are skipped for a face without area. So the two can fuse with
// each other, and with no op on the whole frame.
#include <algorithm>
#include <limits>
#include <numeric>

#include "compiler/passes.hpp"
#include "core/backends.hpp"
#include "core/kernel_table.hpp"
#include "core/type_rules.hpp"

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
  const Op& op = *instruction.operation.op;
  return instruction.type.kind() == Kind::region || instruction.operation.output.is_list() || op.may_skip ||
         op.stateful || op.timing || op.sized_by_data || forwards(op) || holds_user_kernels(instruction.backend);
}

/// An op whose readers all wait on one gate may wait on it too, and so fuse with them.
void hoist_gates(FlatGraph& flat) {
  constexpr int unread = -2;
  constexpr int always = -3;
  std::vector<int> wanted(flat.code.size(), unread);
  for (const int output : flat.outputs) wanted[output] = always;
  for (int number = flat.size(); number-- > 0;) {
    Instruction& instruction = flat.code[number];
    if (wanted[number] >= 0) instruction.rate.gate = wanted[number];
    for (std::size_t index = 0; index < instruction.arguments.size(); ++index) {
      const int argument = instruction.arguments[index];
      const bool follows = needs(instruction, index) && flat.code[argument].backend == instruction.backend &&
                           (wanted[argument] == unread || wanted[argument] == instruction.rate.gate);
      wanted[argument] = follows ? instruction.rate.gate : always;
    }
  }
}

/// What the outputs need only by way of an asynchronous op is slow. Slow ops that read one another are one branch.
void find_branches(FlatGraph& flat) {
  const auto asynchronous = [](const Instruction& instruction) { return instruction.timing.asynchronous; };
  const std::vector<bool> awaited = flat.needed(asynchronous);
  const auto slow = [&](int number) { return !awaited[number] && !flat.code[number].leaf(); };
  std::vector<int> parent(flat.code.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int number) {
    for (; parent[number] != number; number = parent[number]) parent[number] = parent[parent[number]];
    return number;
  };
  for (int number = 0; number < flat.size(); ++number)
    for (const int argument : flat.code[number].arguments)
      if (slow(number) && slow(argument) && !asynchronous(flat.code[number])) parent[root(number)] = root(argument);

  std::vector<int> branch_of_root(flat.code.size());
  int branches = 0;
  for (int number = 0; number < flat.size(); ++number) {
    if (!slow(number)) continue;
    int& branch = branch_of_root[root(number)];
    if (branch == 0) branch = ++branches;
    flat.code[number].rate.branch = branch;
  }
}

void find_state_fed(FlatGraph& flat) {
  for (int number = flat.size(); number-- > 0;) {
    Instruction& instruction = flat.code[number];
    if (!instruction.state.empty()) instruction.rate.feeds_state = number;
    for (const int argument : instruction.arguments) {
      int& fed = flat.code[argument].rate.feeds_state;
      fed = join(fed, instruction.rate.feeds_state, argument);
    }
  }
}

}

void find_rates(FlatGraph& flat) {
  // What each value hands on to the ops that read it.
  std::vector<Rate> given(flat.code.size());
  for (int number = 0; number < flat.size(); ++number) {
    Instruction& instruction = flat.code[number];
    Rate& rate = instruction.rate;
    const auto slow_to = [&](int period) {
      rate.period = static_cast<int>(
          std::min<std::int64_t>(std::lcm<std::int64_t>(rate.period, period), std::numeric_limits<int>::max()));
    };
    for (std::size_t index = 0; index < instruction.arguments.size(); ++index) {
      if (!needs(instruction, index)) continue;
      const Rate& argument = given[instruction.arguments[index]];
      rate.domain = join(rate.domain, argument.domain, number);
      rate.gate = join(rate.gate, argument.gate, number);
      slow_to(argument.period);
    }
    slow_to(std::max(instruction.timing.period, 1));
    given[number] = rate;
    if (instruction.operation.output.is_list()) given[number].domain = number;
    if (may_be_missing(instruction)) given[number].gate = number;
  }
  hoist_gates(flat);
  find_branches(flat);
  find_state_fed(flat);
  for (Instruction& instruction : flat.code)
    if (instruction.backend == nullptr || runs_op_by_op(*instruction.backend)) instruction.rate.gate = none;
}

}
