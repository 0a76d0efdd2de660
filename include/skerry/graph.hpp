// Building a graph: inputs, constants and steps. The functions in ops/ are short forms of `step`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "skerry/data.hpp"
#include "skerry/op.hpp"

namespace SKERRY_API skerry {

/// Internal, as are the members of `Value` that take or give one.
struct Node;
struct BackEdges;

/// A cheap handle on one immutable node of a graph.
class Value {
 public:
  explicit Value(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  /// A scalar constant, so that `x * 0.5` works.
  Value(double scalar);  // NOLINT(*-explicit-constructor, *-explicit-conversions)

  /// `unknown` downstream of an input without a type.
  const Type& type() const;
  /// Empty unless it is an input or was `named`.
  const std::string& name() const;

  /// These three return a new step that differs in one way. Use the returned value from there on.
  /// The name stands in results, messages, `explain` and saved files.
  Value named(std::string name) const;
  /// Pins the step to a backend.
  Value on(std::string backend) const;
  /// Puts the step in the island of this tag.
  Value in_island(std::string tag) const;

  /// One of several results: a model's output, or a channel of `split`.
  Value operator[](const std::string& field) const;

  const Node& node() const { return *node_; }

 private:
  friend struct Node;
  friend struct BackEdges;
  std::shared_ptr<const Node> node_;
  /// Keeps the cycles that it depends on alive. Nodes cannot, or a cycle would own itself.
  std::shared_ptr<BackEdges> back_edges_;
};

/// A value given to an op: at the port `in`, unless it says otherwise.
struct Argument {
  Argument(Value given) : value(std::move(given)) {}  // NOLINT(*-explicit-constructor, *-explicit-conversions)
  Argument(std::string at, Value given) : port(std::move(at)), value(std::move(given)) {}

  std::string port = "in";
  Value value;
};

/// Without a type, the pipeline specialises for whatever it is given, and type errors wait until then.
Value input(std::string name, Type type = {});
Value constant(Tensor tensor);

/// Uses any op by name. Wrong parameters, and types as far as they are known, throw a `UsageError` here.
Value step(std::string_view op, std::vector<Argument> arguments, const Params& params = {});

struct Graph {
  std::vector<Value> inputs;
  /// An output without a name is called "output0", "output1" and so on, by its place.
  std::vector<Value> outputs;
};

/// Whether two graphs have the same inputs, and the same ops, parameters, pins and tags behind outputs of the same
/// names.
bool operator==(const Graph& a, const Graph& b);

}  // namespace skerry
