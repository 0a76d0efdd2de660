#include <algorithm>

#include "compiler/passes.hpp"
#include "core/backends.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

bool foldable(const FlatGraph& flat, const Instruction& instruction) {
  return !instruction.leaf() && !instruction.model() && !instruction.operation.op->stateful &&
         !instruction.operation.op->timing &&
         std::ranges::none_of(instruction.arguments, [&](int number) { return flat.code[number].constant.empty(); }) &&
         instruction.pin == nullptr && flat.marks(instruction).tag.empty() && !flat.mapped(instruction);
}

/// Empty if no kernel has the op, or if the op gives nothing.
Data evaluate(const FlatGraph& flat, const Instruction& instruction) {
  const std::vector<const Backend*> tables = backends_in_order({reference_backend().name()});
  const auto table = std::ranges::find_if(tables, [&](const Backend* backend) {
    return backend->supports(instruction.operation).answer != Verdict::Answer::no;
  });
  Island island{.nodes = {{instruction.operation, {}}}, .outputs = {static_cast<int>(instruction.arguments.size())}};
  std::vector<Data> inputs;
  std::vector<Type> types;
  for (const int argument : instruction.arguments) {
    const Instruction& constant = flat.code[argument];
    island.nodes[0].arguments.push_back(static_cast<int>(inputs.size()));
    island.inputs.push_back({constant.type, constant.constant});
    inputs.push_back(constant.constant);
    types.push_back(constant.constant.is_list() ? constant.type : constant.constant.type());
  }
  if (table == tables.end() || skips(instruction.operation, inputs)) return {};
  Operation sized = instruction.operation;
  sized.inputs = types;
  types.push_back(infer_type(sized));
  Data output = allocate_output(types.back());
  std::any no_state;
  Call call{inputs, {&output, 1}, types, no_state};
  (*table)->load(island, {})->run(call);
  return output;
}

}

void fold_constants(FlatGraph& flat) {
  for (Instruction& instruction : flat.code) {
    if (!foldable(flat, instruction)) continue;
    try {
      instruction.constant = evaluate(flat, instruction);
    } catch (...) {
      flat.rethrow(instruction);
    }
    if (instruction.constant.empty()) continue;
    instruction.operation = {.op = &find_op("constant"), .output = instruction.type};
    instruction.arguments.clear();
  }
}

}
