#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace skerry {

/// What a user can attach to a step.
struct Marks {
  std::string name;
  std::string pin;
  std::string tag;
};

/// What a `Value` points to.
struct Node {
  Node() = default;
  Node(const Node&) = default;
  Node& operator=(const Node&) = delete;
  /// Frees its inputs in a loop, since a chain may be longer than the stack is deep.
  ~Node();

  bool is(std::string_view op) const { return operation.op->name == op; }

  /// Its types are filled in only when `type` is known and there is no `lowered`.
  Operation operation;
  std::vector<Value> inputs;
  /// With the list around it, where the op is mapped.
  Type type;
  /// The same value in terms of ops that have kernels, if this op is not one. Its inputs are `lowered` in turn.
  std::optional<Value> lowered;
  Marks marks;
};

// The ops "input" and "constant" are the leaves of every graph. A constant's data is its parameter `value`.
// The op "field" picks a record's field `name`, and "record" makes one from keyed inputs.

/// What computes `value`: itself, or what it was lowered to.
const Value& primitive(const Value& value);

/// The nodes behind `roots`, each once and after its inputs. It does not look inside `lowered`.
std::vector<Value> in_order(std::span<const Value> roots);
/// The same, but only through nodes for which `enter` is true, which it may be once for each.
std::vector<Value> in_order(std::span<const Value> roots, const std::function<bool(const Node&)>& enter);

/// The port at which an operation takes its input number `index`.
const Port& port_of(const Operation& operation, std::size_t index);
/// The KEY of "PORT.KEY", or nothing.
std::string_view key_of(std::string_view port);

/// The same step on other inputs.
Value rebuild(const Node& node, std::span<const Value> inputs);

/// Runs the type rule, and names the op and the types in its errors.
Type infer_type(const Operation& operation);

/// Checks `given` against the descriptions and returns them in their normal form, with defaults. Tensors become f64.
Params check_params(std::span<const Param> described, const Params& given);

/// The name of each output.
std::vector<std::string> output_names(const Graph& graph);

}  // namespace skerry
