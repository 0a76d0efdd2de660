// The registry of ops.
#include "skerry/op.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "core/to_input.hpp"

namespace skerry {
namespace {

constexpr const char* own_prefix = "skerry:";

struct Registry {
  std::mutex mutex;
  /// By qualified name.
  std::map<std::string, Op, std::less<>> ops;

  const Op* find(std::string_view name) const {
    const auto found = ops.find(name);
    return found == ops.end() ? nullptr : &found->second;
  }
  const Op* find_shadowable(std::string_view name) const { return find(own_prefix + std::string(name)); }
  bool is_shadowed(const Op& op) const { return find(op.name) != nullptr && find(op.name) != &op; }
};

/// Never destroyed: graphs in a user's static objects point into it.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

std::string_view port_name(std::string_view port) { return port.substr(0, port.find('.')); }

const Op& add_op(const std::string& key, Op op) {
  if (op.name.empty()) refuse("an op needs a name");
  if (!op.infer && !op.lower) refuse("the op '{}' needs a type rule (`infer`) or a lowering (`lower`)", op.name);
  if (op.to_input && op.geometry != Geometry::moved)
    refuse("the op '{}' has a `to_input`, so its `geometry` must be `moved`", op.name);
  std::unique_lock lock(registry().mutex);
  const auto [entry, added] = registry().ops.try_emplace(key, std::move(op));
  if (!added) refuse("there is an op '{}' already; choose another name, or replace its kernel with define_kernel", key);
  lock.unlock();
  define_to_input(entry->second);
  return entry->second;
}

}

const Op& define_op(Op op) {
  const std::string key = op.name;
  return add_op(key, std::move(op));
}

const Op& define_shadowable_op(Op op) {
  const std::string key = own_prefix + op.name;
  return add_op(key, std::move(op));
}

const Op& find_op(std::string_view name) {
  const std::scoped_lock lock(registry().mutex);
  if (const Op* op = registry().find(name)) return *op;
  if (const Op* op = registry().find_shadowable(name)) return *op;
  std::vector<std::string> known;
  for (const auto& [key, op] : registry().ops)
    if (!op.internal) known.push_back(op.name);
  refuse("there is no op '{}'; {}", name, suggestion(name, known));
}

std::vector<const Op*> all_ops() {
  const std::scoped_lock lock(registry().mutex);
  std::vector<const Op*> ops;
  for (const auto& [key, op] : registry().ops)
    if (!registry().is_shadowed(op)) ops.push_back(&op);
  std::ranges::sort(ops, {}, &Op::name);
  return ops;
}

std::string qualified_name(const Op& op) {
  const std::scoped_lock lock(registry().mutex);
  return registry().find_shadowable(op.name) == &op ? own_prefix + op.name : op.name;
}

std::string kernel_key(const Op& op) {
  const std::scoped_lock lock(registry().mutex);
  const Op* built_in = registry().find_shadowable(op.name);
  return built_in != nullptr && built_in != &op ? "user:" + op.name : op.name;
}

Timing timing_of(const Operation& operation) {
  return operation.op->timing ? operation.op->timing(operation.params) : Timing{};
}

std::optional<std::size_t> Operation::find(std::string_view port) const {
  for (std::size_t index = 0; index < ports.size(); ++index)
    if (ports[index] == port || port_name(ports[index]) == port) return index;
  return std::nullopt;
}

const Port& port_of(const Operation& operation, std::size_t index) {
  const std::string_view name = port_name(operation.ports[index]);
  for (const Port& port : operation.op->ports)
    if (port.name == name) return port;
  std::vector<std::string> known;
  known.reserve(operation.op->ports.size());
  for (const Port& port : operation.op->ports) known.push_back(port.name);
  refuse("it takes no '{}'; {}", name, known.empty() ? "leave it out" : suggestion(name, known));
}

std::string_view key_of(std::string_view port) {
  const std::size_t dot = port.find('.');
  return dot == std::string_view::npos ? std::string_view() : port.substr(dot + 1);
}

}
