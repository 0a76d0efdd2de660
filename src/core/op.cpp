#include "skerry/op.hpp"

#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, Op, std::less<>> ops;
};

/// Never destroyed: graphs in a user's static objects point into it.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

std::string_view port_name(std::string_view port) { return port.substr(0, port.find('.')); }

}

const Op& define_op(Op op) {
  if (op.name.empty()) refuse("an op needs a name");
  if (!op.infer && !op.lower) refuse("the op '{}' needs a type rule (`infer`) or a lowering (`lower`)", op.name);
  const std::scoped_lock lock(registry().mutex);
  const std::string name = op.name;
  const auto [entry, added] = registry().ops.try_emplace(name, std::move(op));
  if (!added)
    refuse("there is an op '{}' already; choose another name, or replace its kernel with define_kernel", name);
  return entry->second;
}

const Op& find_op(std::string_view name) {
  const std::scoped_lock lock(registry().mutex);
  if (const auto found = registry().ops.find(name); found != registry().ops.end()) return found->second;
  std::vector<std::string> known;
  for (const auto& [other, op] : registry().ops)
    if (!op.internal) known.push_back(other);
  refuse("there is no op '{}'; {}", name, suggestion(name, known));
}

std::vector<const Op*> all_ops() {
  const std::scoped_lock lock(registry().mutex);
  std::vector<const Op*> ops;
  ops.reserve(registry().ops.size());
  for (const auto& [name, op] : registry().ops) ops.push_back(&op);
  return ops;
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
