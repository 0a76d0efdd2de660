#include "core/back_edges.hpp"

#include <mutex>
#include <utility>

#include "core/fail.hpp"

namespace skerry {
namespace {

using Set = std::shared_ptr<BackEdges>;

/// Threads may build on the same values.
std::mutex mutex;

Set root_of(Set set) {
  while (set->parent) set = set->parent;
  return set;
}

Set joined(const Set& first, const Set& second) {
  if (!first || !second) return first ? first : second;
  const std::scoped_lock lock(mutex);
  Set root = root_of(first);
  if (const Set other = root_of(second); other != root) {
    root->targets.insert(root->targets.end(), other->targets.begin(), other->targets.end());
    other->targets.clear();
    other->parent = root;
  }
  return root;
}

}

Value BackEdges::adopt(const std::shared_ptr<Node>& node) {
  Value value(node);
  for (Value& input : node->inputs) value.back_edges_ = joined(value.back_edges_, std::exchange(input.back_edges_, {}));
  return value;
}

Value BackEdges::like(const Value& original, std::shared_ptr<const Node> copy) {
  Value value(std::move(copy));
  value.back_edges_ = original.back_edges_;
  return value;
}

Value BackEdges::open(const std::shared_ptr<Node>& node) {
  node->next = std::make_shared<std::weak_ptr<const Node>>();
  Value value = adopt(node);
  if (!value.back_edges_) value.back_edges_ = std::make_shared<BackEdges>();
  return value;
}

void BackEdges::close(const Value& previous, const Value& next) {
  if (!previous.node().next || !previous.back_edges_)
    refuse("close_cycle: its first value is no `feedback`; give it the one that stands for the last frame");
  const Set set = joined(previous.back_edges_, next.back_edges_);
  const std::scoped_lock lock(mutex);
  if (!previous.node().next->expired()) refuse("close_cycle: this cycle is closed already; make another `feedback`");
  root_of(set)->targets.push_back(next.node_);
  *previous.node().next = next.node_;
}

std::optional<Value> back_edge(const Node& node) {
  if (!node.next) return std::nullopt;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const Node> target = node.next->lock();
  return target ? std::optional(Value(std::move(target))) : std::nullopt;
}

Value open_cycle(const Op& op, std::vector<Argument> arguments) {
  const auto node = std::make_shared<Node>();
  node->operation.op = &op;
  for (Argument& argument : arguments) {
    node->operation.ports.push_back(std::move(argument.port));
    if (const Port& port = port_of(node->operation, node->inputs.size()); port.min > 0 || !node->inputs.empty())
      refuse("{}: in a cycle it takes only one 'initial'", op.name);
    node->inputs.push_back(std::move(argument.value));
  }
  return BackEdges::open(node);
}

}
