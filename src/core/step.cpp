// Makes a node from an op and its arguments: checks them, then lowers the op or infers its type.
#include <algorithm>
#include <numeric>

#include "core/back_edges.hpp"
#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry {
namespace {

/// An error that names its op and types already, so that the ops around it only add their names.
class OpError : public UsageError {
 public:
  /// An internal op stays out of the message, since the user never wrote it.
  OpError(const Op& failed, const std::string& cause)
      : UsageError(failed.internal ? cause : failed.name + ": " + cause), op(&failed) {}

  const Op* op;
};

[[noreturn]] void rethrow_for(const Operation& operation) {
  try {
    throw;
  } catch (const OpError& error) {
    if (error.op == operation.op || operation.op->internal) throw;
    throw OpError(*operation.op, error.what());
  } catch (const UsageError& error) {
    std::vector<std::string> types;
    types.reserve(operation.inputs.size());
    for (const Type& type : operation.inputs) types.push_back(to_string(type));
    throw OpError(*operation.op, error.what() + (types.empty() ? "" : " (given " + listed(types) + ")"));
  }
}

void check_counts(const Operation& operation) {
  for (const Port& port : operation.op->ports) {
    int count = 0;
    for (std::size_t index = 0; index < operation.ports.size(); ++index) count += &port_of(operation, index) == &port;
    if (count == 0 && port.min > 0) refuse("'{}' is missing; give it a value. {}", port.name, port.doc);
    if (count >= port.min && count <= port.max) continue;
    const char* bound = count < port.min ? "at least " : "at most ";
    const int limit = count < port.min ? port.min : port.max;
    refuse("'{}' takes {}{} value{}, not {}", port.name, port.min == port.max ? "" : bound, limit,
           limit == 1 ? "" : "s", count);
  }
}

/// Puts the arguments in the order of the op's ports.
void connect(Node& node, std::vector<Argument> arguments) {
  Operation& operation = node.operation;
  for (Argument& argument : arguments) operation.ports.push_back(std::move(argument.port));
  std::vector<std::size_t> order(arguments.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return &port_of(operation, index); });
  std::vector<std::string> ports;
  for (const std::size_t index : order) {
    const std::string& port = operation.ports[index];
    const Port& described = port_of(operation, index);
    if (port != described.name && !described.keyed) refuse("'{}' takes no names; give a list", described.name);
    if (port != described.name && std::ranges::find(ports, port) != ports.end())
      refuse("'{}' is given twice; remove one", key_of(port));
    ports.push_back(port);
    node.inputs.push_back(std::move(arguments[index].value));
  }
  operation.ports = std::move(ports);
  check_counts(operation);
}

/// Gives a node whose inputs are all typed its own type, by lowering it or by its type rule.
void resolve(Node& node) {
  Operation& operation = node.operation;
  std::vector<Value> inputs;
  bool mapped = false;
  bool inputs_lowered = false;
  for (std::size_t index = 0; index < node.inputs.size(); ++index) {
    const Type& type = node.inputs[index].type();
    const bool by_entry = type.is_list() && !port_of(operation, index).whole;
    mapped |= by_entry;
    inputs_lowered |= node.inputs[index].node().lowered.has_value();
    operation.inputs.push_back(by_entry ? type.entry() : type);
    inputs.push_back(primitive(node.inputs[index]));
  }
  if (const auto lowered = operation.op->lower ? operation.op->lower(operation, inputs) : std::nullopt) {
    node.type = lowered->type();
    node.lowered = primitive(*lowered);
    return;
  }
  if (!operation.op->infer) refuse("it cannot take these inputs");
  operation.output = operation.op->infer(operation);
  if (!operation.output.known()) refuse("its type rule gave no type");
  if (mapped && operation.op->stateful) refuse("it keeps state, so it cannot run once for each entry of a list");
  if (mapped && timing_of(operation).lookahead > 0)
    refuse("it looks ahead, so it cannot run once for each entry of a list");
  node.type = mapped ? Type::list(operation.output) : operation.output;
  if (inputs_lowered) {
    // The user's node keeps the user's inputs, for saving. Its twin keeps the lowered graph closed.
    auto twin = std::make_shared<Node>(node);
    twin->inputs = std::move(inputs);
    node.lowered = Value(std::move(twin));
  }
}

Value finish(const std::shared_ptr<Node>& node, bool partly_typed = false) {
  Value value = BackEdges::adopt(node);
  bool typed = true;
  for (std::size_t index = 0; index < node->inputs.size(); ++index)
    typed &= node->inputs[index].type().known() || (partly_typed && port_of(node->operation, index).whole);
  if (typed) {
    try {
      resolve(*node);
    } catch (...) {
      rethrow_for(node->operation);
    }
  }
  return value;
}

std::shared_ptr<Node> copy_on(const Node& node, std::span<const Value> inputs) {
  auto copy = std::make_shared<Node>();
  copy->operation = {.op = node.operation.op, .params = node.operation.params, .ports = node.operation.ports};
  copy->inputs.assign(inputs.begin(), inputs.end());
  copy->marks = node.marks;
  return copy;
}

}

Value step(std::string_view op, std::vector<Argument> arguments, const Params& params) {
  auto node = std::make_shared<Node>();
  node->operation.op = &find_op(op);
  try {
    connect(*node, std::move(arguments));
    node->operation.params = check_params(node->operation.op->params, params);
  } catch (...) {
    rethrow_for(node->operation);
  }
  Value value = finish(node);
  // A constant has one form however it was written, so that a saved graph loads equal.
  return node->is(Form::constant) ? primitive(value) : value;
}

Value rebuild(const Node& node, std::span<const Value> inputs) { return finish(copy_on(node, inputs)); }

Value rebuild_partly_typed(const Node& node, std::span<const Value> inputs) {
  return finish(copy_on(node, inputs), true);
}

Type infer_type(const Operation& operation) {
  try {
    return operation.op->infer(operation);
  } catch (...) {
    rethrow_for(operation);
  }
}

}
