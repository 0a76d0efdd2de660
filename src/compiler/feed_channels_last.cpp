// Has `to_tensor` write NHWC for a model that takes NCHW, where its engine would only turn that into NHWC again.
// Sampling writes either order at one cost, and the engine's transpose takes a sixth of a small detector's time.
//
// The model gets the same numbers, and nothing else may read the tensor, so results change by rounding at most.
#include "compiler/passes.hpp"
#include "core/engine.hpp"
#include "core/machine.hpp"

namespace skerry {
namespace {

/// Only a generated kernel is known to be as fast in both orders. One channel lies the same in both.
bool writes_planes(const Instruction& instruction) {
  const Operation& operation = instruction.operation;
  return operation.op == &find_op("to_tensor") && dynamic_cast<const CodeGenerator*>(instruction.backend) != nullptr &&
         !(operation.params.has("layout") && operation.params.text("layout") == "nhwc") &&
         operation.output.shape()[1] > 1;
}

void write_channels_last(Instruction& sampler) {
  Operation& operation = sampler.operation;
  operation.params.set("layout", "nhwc");
  operation.output = operation.op->infer(operation);
  sampler.type = sampler.type.is_list() ? Type::list(operation.output) : operation.output;
}

}

void feed_channels_last(FlatGraph& flat) {
  std::vector<int> uses(flat.code.size());
  for (const Instruction& instruction : flat.code)
    for (const int argument : instruction.arguments) ++uses[argument];
  for (const int output : flat.outputs) ++uses[output];

  for (Instruction& run : flat.code) {
    if (!run.model()) continue;
    const Network& network = *run.operation.params.model("model")->network;
    std::vector<double> changed;
    for (std::size_t input = 0; input < run.arguments.size(); ++input) {
      Instruction& sampler = flat.code[run.arguments[input]];
      if (uses[run.arguments[input]] > 1 || !writes_planes(sampler) || !network.prefers_channels_last(input)) continue;
      write_channels_last(sampler);
      run.operation.inputs[input] = sampler.operation.output;
      changed.push_back(static_cast<double>(input));
    }
    if (!changed.empty()) run.operation.params.set("channels_last", changed);
  }
}

}
