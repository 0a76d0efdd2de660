// The compiler's intermediate representation: the lowered ops in one list, which each pass annotates or rewrites.
#pragma once

#include <string>
#include <vector>

#include "core/node.hpp"
#include "skerry/backend.hpp"

namespace skerry {

/// How an op relates to the user's step that it came from.
enum class Role : std::uint8_t {
  /// It is the step's own op.
  own,
  /// It does the work of a step that has no kernel itself.
  part,
  /// It only converts, prepares or unpacks, so the step's pin and tag hold for it where they can.
  helper,
};

/// What must be equal for two ops to share an island, besides their backend and tag.
struct Rate {
  /// The list that it is mapped over, as the number of the op that made the entries, or -1.
  int domain = -1;
  /// It has data on the ticks that are a multiple of this.
  int period = 1;
  /// The op whose missing value makes this one needless, or -1. A fused island is skipped as a whole.
  int gate = -1;
  /// 0, or the number of the slow branch that it belongs to: the ops that only a `latest` reads.
  int branch = 0;
  /// Equal for ops that have the same stateful ops downstream, and -1 if they have none. An island fails as a whole,
  /// and that must not keep a frame from state that a run op by op would have reached.
  int feeds_state = -1;
};

/// One op that a backend or an engine can run, or an input, or a constant.
struct Instruction {
  Operation operation;
  std::vector<int> arguments;
  /// With the list around it, where the op is mapped.
  Type type;
  Data constant;
  /// An index into `FlatGraph::steps`.
  int step = 0;
  Role role = Role::own;
  const Backend* pin = nullptr;

  /// Null for a leaf and for a model.
  const Backend* backend = nullptr;
  /// Why the backends that were asked earlier did not take it.
  std::vector<std::string> refusals;
  Rate rate;
  int island = -1;
  Timing timing;
  /// See `PlannedIsland::state`.
  std::string state;

  bool is(Form form) const { return operation.op->form == form; }
  bool leaf() const { return is(Form::input) || is(Form::constant); }
  bool model() const { return is(Form::model); }
  /// The name of its backend or engine.
  std::string runner() const;
};

/// What is kept of a step that the user wrote.
struct UserStep {
  Marks marks;
  const Op* op = nullptr;
};

struct IslandLabel {
  std::string tag;
  /// Earlier neighbours on the same backend, and why it stayed apart from each.
  std::vector<std::pair<int, std::string>> apart;
};

/// The graph as the passes see it: each instruction after its arguments.
struct FlatGraph {
  std::vector<Instruction> code;
  std::vector<UserStep> steps;
  /// Instructions. An input that nothing uses is -1.
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<std::string> output_names;
  /// Each after those that it reads.
  std::vector<IslandLabel> islands;

  int size() const { return static_cast<int>(code.size()); }
  const Marks& marks(const Instruction& instruction) const { return steps[instruction.step].marks; }
  /// "step 'NAME'", or "the OP step" if it has no name.
  std::string title(const Instruction& instruction) const;
  /// For messages: the name of its op or, if that is internal, of the op that the user wrote.
  const std::string& op_name(const Instruction& instruction) const {
    return (instruction.operation.op->internal ? steps[instruction.step].op : instruction.operation.op)->name;
  }
  /// Throws the exception being handled again, with the title and the step as a field.
  [[noreturn]] void rethrow(const Instruction& instruction) const;
  /// Whether an instruction takes its argument number `index` entry by entry.
  bool by_entry(const Instruction& instruction, std::size_t index) const;
  /// Whether it takes any argument so.
  bool mapped(const Instruction& instruction) const;
  /// Which instructions the outputs need, without passing behind those for which `stop` holds. The read at the start of
  /// a cycle needs the write at its end.
  std::vector<bool> needed(const std::function<bool(const Instruction&)>& stop = {}) const;
};

/// An op with the parameters that differ from their defaults, as in "sobel(dx: 1, dy: 0)".
std::string describe(const Operation& operation);

/// One line for each instruction.
std::string to_string(const FlatGraph& flat);

}
