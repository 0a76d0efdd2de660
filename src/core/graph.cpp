#include "skerry/graph.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_set>

#include "core/back_edges.hpp"
#include "core/node.hpp"
#include "skerry/model.hpp"

namespace skerry {
namespace {

Value marked(const Value& value, std::string Marks::* mark, std::string text) {
  // An input is known by its node, so a copy of it would be another input.
  auto copy = std::make_shared<Node>(value.node().is(Form::input) ? step("identity", {value}).node() : value.node());
  copy->marks.*mark = std::move(text);
  return BackEdges::like(value, std::move(copy));
}

/// Models are the same if they were loaded from one file in one way.
bool same_param(const Params::Entry& a, const Params::Entry& b) {
  if (a == b) return true;
  const Model* left = std::get_if<Model>(&a.second.variant());
  const Model* right = std::get_if<Model>(&b.second.variant());
  if (a.first != b.first || left == nullptr || right == nullptr || (*left)->path.empty()) return false;
  std::error_code no_such_file;
  return (*left)->options == (*right)->options &&
         ((*left)->path == (*right)->path || std::filesystem::equivalent((*left)->path, (*right)->path, no_such_file));
}

bool same_step(const Node& a, const Node& b) {
  if (a.operation.op != b.operation.op) return false;
  if (a.is(Form::input)) return a.marks.name == b.marks.name && a.type == b.type;
  return a.operation.ports == b.operation.ports && a.marks.pin == b.marks.pin && a.marks.tag == b.marks.tag &&
         std::ranges::equal(a.operation.params, b.operation.params, same_param);
}

}

Node::~Node() {
  std::vector<Value> dying = std::move(inputs);
  if (lowered) dying.push_back(std::move(*lowered));
  while (!dying.empty()) {
    const std::shared_ptr<const Node> next = std::move(dying.back().node_);
    dying.pop_back();
    if (next.use_count() != 1) continue;
    // Holding its inputs here leaves its own destructor none to free.
    dying.insert(dying.end(), next->inputs.begin(), next->inputs.end());
    if (next->lowered) dying.push_back(*next->lowered);
  }
}

Value::Value(double scalar) : Value(constant(Tensor::of(DType::f64, {}, {scalar}))) {}

const Type& Value::type() const { return node_->type; }
const std::string& Value::name() const { return node_->marks.name; }
Value Value::named(std::string name) const { return marked(*this, &Marks::name, std::move(name)); }
Value Value::on(std::string backend) const { return marked(*this, &Marks::pin, std::move(backend)); }
Value Value::in_island(std::string tag) const { return marked(*this, &Marks::tag, std::move(tag)); }
Value Value::operator[](const std::string& field) const { return step("field", {*this}, {{"name", field}}); }

Value placed(const Value& value, FilePlace place) {
  auto copy = std::make_shared<Node>(value.node());
  copy->marks.place = std::make_shared<const FilePlace>(std::move(place));
  return BackEdges::like(value, std::move(copy));
}

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): its callers hold the graph.
const Value& primitive(const Value& value) { return value.node().lowered ? *value.node().lowered : value; }

std::vector<Value> in_order(std::span<const Value> roots) {
  std::unordered_set<const Node*> seen;
  const auto is_new = [&](const Node& node) { return seen.insert(&node).second; };
  std::vector<Value> order = in_order(roots, is_new);
  for (std::size_t index = 0; index < order.size(); ++index) {
    const std::optional<Value> next = back_edge(order[index].node());
    if (!next) continue;
    const std::vector<Value> more = in_order({&*next, 1}, is_new);
    order.insert(order.end(), more.begin(), more.end());
  }
  return order;
}

std::vector<Value> in_order(std::span<const Value> roots, const std::function<bool(const Node&)>& enter) {
  std::vector<Value> order;
  std::vector<std::pair<const Value*, std::size_t>> path;
  for (const Value& root : roots) {
    if (enter(root.node())) path.emplace_back(&root, 0);
    while (!path.empty()) {
      const Value& value = *path.back().first;
      const std::size_t next = path.back().second++;
      if (next == value.node().inputs.size()) {
        order.push_back(value);
        path.pop_back();
      } else if (const Value& input = value.node().inputs[next]; enter(input.node())) {
        path.emplace_back(&input, 0);
      }
    }
  }
  return order;
}

std::vector<std::string> output_names(const Graph& graph) {
  std::vector<std::string> names;
  names.reserve(graph.outputs.size());
  for (const Value& output : graph.outputs)
    names.push_back(output.name().empty() ? "output" + std::to_string(names.size()) : output.name());
  return names;
}

bool operator==(const Graph& a, const Graph& b) {
  if (a.inputs.size() != b.inputs.size() || output_names(a) != output_names(b)) return false;
  std::set<std::pair<const Node*, const Node*>> seen;
  std::vector<std::pair<const Node*, const Node*>> due;
  const auto pair_up = [&](const std::vector<Value>& left, const std::vector<Value>& right) {
    for (std::size_t i = 0; i < left.size(); ++i)
      if (seen.emplace(&left[i].node(), &right[i].node()).second) due.emplace_back(&left[i].node(), &right[i].node());
  };
  pair_up(a.inputs, b.inputs);
  pair_up(a.outputs, b.outputs);
  while (!due.empty()) {
    const auto [left, right] = due.back();
    due.pop_back();
    if (!same_step(*left, *right)) return false;
    pair_up(left->inputs, right->inputs);
    const std::optional<Value> left_next = back_edge(*left);
    const std::optional<Value> right_next = back_edge(*right);
    if (left_next.has_value() != right_next.has_value()) return false;
    if (left_next) pair_up({*left_next}, {*right_next});
  }
  return true;
}

}
