#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skerry/params.hpp"

namespace SKERRY_API skerry {

struct Op;
class Value;

/// A place where an op takes values: `in`, or a key of its own such as `regions`.
struct Port {
  static constexpr int many = 1 << 20;

  std::string name = "in";
  std::string doc;
  int min = 1;
  int max = 1;
  /// Takes a list as it is, and empty data too. Given a list at any other port, the op runs once for each entry.
  bool whole = false;
  /// Its values may be given by name, as "in.left_eye".
  bool keyed = false;
};

/// One use of an op, as its type rule, the backends and its kernel see it.
/// Where the op is mapped over a list, the types are those of one entry.
struct Operation {
  const Op* op = nullptr;
  Params params;
  /// For each input, in the order of the op's ports: the port's name, or "PORT.KEY".
  std::vector<std::string> ports;
  std::vector<Type> inputs;
  Type output;

  /// The index of the first input at this port.
  std::optional<std::size_t> find(std::string_view port) const;
};

/// All that Skerry knows of an op but how to compute it. An op gives one value; several results form a record.
struct Op {
  std::string name;
  std::string doc;
  std::vector<Port> ports{Port{}};
  std::vector<Param> params;

  /// The type rule. It runs when the graph is built, with sizes that may be `any_size`, and again for each new size at
  /// run time. For inputs that do not fit it throws a `UsageError` with the cause and the cure, to which Skerry adds
  /// the op's name and the types.
  std::function<Type(const Operation&)> infer;
  /// Builds the same value from other ops, or returns nothing to leave this use to `infer` and a kernel. `inputs` are
  /// typed and already lowered, and keep their lists.
  std::function<std::optional<Value>(const Operation&, std::span<const Value> inputs)> lower;

  /// Keeps state from frame to frame. It runs in frame order for each source, and is never folded.
  bool stateful = false;
  /// The output's size depends on the data, so `infer` leaves it open even at run time, and the kernel makes the
  /// output.
  bool sized_by_data = false;
  /// Made only by lowering: left out of the reference, and refused in pipeline files.
  bool internal = false;
};

/// Adds an op under a new name, for graphs, pipeline files, `skerry ops` and `explain`.
const Op& define_op(Op op);
/// Throws a `UsageError` that suggests a similar name if there is no such op.
const Op& find_op(std::string_view name);
/// Sorted by name.
std::vector<const Op*> all_ops();

}  // namespace skerry
