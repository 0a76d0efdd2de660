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
struct Pace {
  /// The list that it is mapped over, as the number of the op that made the entries, or -1.
  int domain = -1;
  /// It has data on the frames whose index is a multiple of this.
  int period = 1;
  /// The op whose missing value makes this one needless, or -1. A fused island is skipped as a whole.
  int gate = -1;
  /// 0, or the number of the slow branch that it belongs to: the ops that only a `latest` reads.
  int branch = 0;

  bool operator==(const Pace&) const = default;
};

/// One op that a backend or an engine can run, or an input, or a constant.
struct Instruction {
  Operation operation;
  std::vector<int> arguments;
  /// With the list around it, where the op is mapped.
  Type type;
  Data constant;
  /// An index into `Program::steps`.
  int step = 0;
  Role role = Role::own;
  const Backend* pin = nullptr;

  /// Null for a leaf and for a model.
  const Backend* backend = nullptr;
  /// Why the backends that were asked earlier did not take it.
  std::vector<std::string> refusals;
  Pace pace;
  int island = -1;

  bool is(std::string_view op) const { return operation.op->name == op; }
  bool leaf() const { return is("input") || is("constant"); }
  bool model() const { return is("run_model"); }
  /// The name of its backend or engine.
  std::string runner() const;
};

struct IslandLabel {
  std::string tag;
  /// Earlier neighbours on the same backend, and why it stayed apart from each.
  std::vector<std::pair<int, std::string>> apart;
};

/// The graph as the passes see it: each instruction after its arguments.
struct Program {
  std::vector<Instruction> code;
  std::vector<Marks> steps;
  /// Instructions. An input that nothing uses is -1.
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<std::string> output_names;
  /// Each after those that it reads.
  std::vector<IslandLabel> islands;

  int size() const { return static_cast<int>(code.size()); }
  const Marks& marks(const Instruction& instruction) const { return steps[instruction.step]; }
  /// "step 'NAME'", or "the OP step" if it has no name.
  std::string title(const Instruction& instruction) const;
  /// Whether an instruction takes its argument number `index` entry by entry.
  bool by_entry(const Instruction& instruction, std::size_t index) const;
  /// Whether it takes any argument so.
  bool mapped(const Instruction& instruction) const;
};

/// An op with the parameters that differ from their defaults, as in "sobel(dx: 1, dy: 0)".
std::string describe(const Operation& operation);

/// One line for each instruction.
std::string to_string(const Program& program);

}
