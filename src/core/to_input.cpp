#include "core/to_input.hpp"

#include "core/kernel_table.hpp"
#include "core/node.hpp"

namespace skerry {
namespace {

// The companion's two last ports. No key of a pipeline file is spelt like this, so the op has no ports of these names.
constexpr const char* output_port = "(output)";
constexpr const char* covered_port = "(covered)";

std::string companion_name(const Op& op) { return qualified_name(op) + ":to_input"; }

void run_companion(const Op& op, const Operation& companion, Call& call) {
  const std::size_t count = call.inputs.size() - 2;
  Operation sized{.op = &op, .params = companion.params, .output = call.inputs[count].type()};
  for (std::size_t index = 0; index < count; ++index) {
    sized.ports.push_back(companion.ports[index]);
    sized.inputs.push_back(call.types[index]);
  }
  call.outputs[0] = Region{.map = call.inputs.back().region().map * op.to_input(sized)};
}

}

void define_to_input(const Op& op) {
  if (!op.to_input) return;
  std::vector<Port> ports = op.ports;
  ports.insert(ports.end(), {{.name = output_port}, {.name = covered_port}});
  const Op& companion = define_op({.name = companion_name(op),
                                   .doc = "The region of the frame that a moved picture covers.",
                                   .ports = std::move(ports),
                                   .params = op.params,
                                   .infer = [](const Operation&) { return Type::region(); },
                                   .internal = true});
  add_kernel("native",
             {companion.name, [&op](const Operation& operation, Call& call) { run_companion(op, operation, call); }});
}

Value region_after_move(const Value& moved, const Value& covered) {
  const Node& node = moved.node();
  std::vector<Argument> arguments{{output_port, moved}, {covered_port, covered}};
  for (std::size_t index = 0; index < node.inputs.size(); ++index)
    arguments.emplace_back(node.operation.ports[index], node.inputs[index]);
  return step(companion_name(*node.operation.op), std::move(arguments), node.operation.params);
}

}
