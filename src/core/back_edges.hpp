// A graph's nodes own their inputs, so a cycle of owners would never be freed. The edge that closes a cycle is
// therefore weak, and what it points to is owned by the user's handles instead:
//
//   known <- search <- faces <- next        each node owns its inputs
//   known ..................> next          weak: Node::next
//   a Value of any of the four -> BackEdges -> next
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/node.hpp"

namespace skerry {

struct BackEdges {
  /// A handle on a new node, which keeps alive what its inputs kept. It leaves the inputs without.
  [[gnu::visibility("hidden")]] static Value adopt(const std::shared_ptr<Node>& node);
  /// A handle on a changed copy of `original`'s node.
  [[gnu::visibility("hidden")]] static Value like(const Value& original, std::shared_ptr<const Node> copy);
  /// A handle on a new node that awaits a back edge.
  [[gnu::visibility("hidden")]] static Value open(const std::shared_ptr<Node>& node);
  [[gnu::visibility("hidden")]] static void close(const Value& previous, const Value& next);

  std::vector<std::shared_ptr<const Node>> targets;
  /// Sets are joined as in union-find, and only the root has targets.
  std::shared_ptr<BackEdges> parent;
};

/// The value that closes a node's cycle, if it is a `feedback` that has been closed.
std::optional<Value> back_edge(const Node& node);

/// The step `previous` without its `in`, which `BackEdges::close` gives it later.
Value open_cycle(const Op& op, std::vector<Argument> arguments);

}
