// The inside of a graph: its nodes, and what the library does with them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace skerry {

/// Where a pipeline file defines a step or an input.
struct FilePlace {
  std::string file;
  /// 0 if a setting made it.
  int line = 0;
  /// For messages, as in "faces.yaml:12".
  std::string text;
  /// 0 but for a part of an expression.
  int column = 0;
  /// For messages: the part of the expression, or the function that the step is in.
  std::string detail;
};

/// What a user can attach to a step.
struct Marks {
  std::string name;
  std::string pin;
  std::string tag;
  std::shared_ptr<const FilePlace> place;
};

/// What a `Value` points to.
struct Node {
  Node() = default;
  Node(const Node&) = default;
  Node& operator=(const Node&) = delete;
  /// Frees its inputs in a loop, since a chain may be longer than the stack is deep.
  ~Node();

  bool is(Form form) const { return operation.op->form == form; }

  /// Its types are filled in only when `type` is known and there is no `lowered`.
  Operation operation;
  std::vector<Value> inputs;
  /// With the list around it, where the op is mapped.
  Type type;
  /// The same value in terms of ops that have kernels, if this op is not one. Its inputs are `lowered` in turn.
  std::optional<Value> lowered;
  Marks marks;
  /// Of a `feedback`, and shared by its renamed copies: the value that closes its cycle. See back_edges.hpp.
  std::shared_ptr<std::weak_ptr<const Node>> next;
};

// The ops "input" and "constant" are the leaves of every graph. A constant's data is its parameter `value`.
// The op "field" picks a record's field `name`, and "record" makes one from keyed inputs.

/// Defines a built-in op that is newer than Skerry 0.1, so that a user's op of the same name shadows it. Skerry's own
/// code asks for it as "skerry:NAME".
const Op& define_shadowable_op(Op op);
/// The name for which `find_op` gives this op, whatever users define. Stored files have it.
std::string qualified_name(const Op& op);
/// The name that the op's kernels are listed under. An op that shadows another must not get that one's kernels.
std::string kernel_key(const Op& op);

/// An op's timing with these parameters.
Timing timing_of(const Operation& operation);

/// The same step, with its place in a file.
Value placed(const Value& value, FilePlace place);

/// What computes `value`: itself, or what it was lowered to.
const Value& primitive(const Value& value);

/// The nodes behind `roots`, each once and after its inputs. It follows cycles, and does not look inside `lowered`.
std::vector<Value> in_order(std::span<const Value> roots);
/// The same, but only through nodes for which `enter` is true, which it may be once for each, and round no cycle.
std::vector<Value> in_order(std::span<const Value> roots, const std::function<bool(const Node&)>& enter);

/// The port at which an operation takes its input number `index`.
const Port& port_of(const Operation& operation, std::size_t index);
/// The KEY of "PORT.KEY", or nothing.
std::string_view key_of(std::string_view port);

/// The same step on other inputs.
Value rebuild(const Node& node, std::span<const Value> inputs);

/// The same, but it is typed although some inputs are not, if its type rule can do without them.
Value rebuild_partly_typed(const Node& node, std::span<const Value> inputs);

/// Runs the type rule, and names the op and the types in its errors.
Type infer_type(const Operation& operation);

/// Checks `given` against the descriptions and returns them in their normal form, with defaults. Tensors become f64.
Params check_params(std::span<const Param> described, const Params& given);

/// The name of each output.
std::vector<std::string> output_names(const Graph& graph);

}  // namespace skerry
