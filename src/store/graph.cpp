// A graph is stored as the user wrote it, before any lowering, so it stays valid as long as its ops do.
#include <unordered_map>

#include "core/back_edges.hpp"
#include "store/codec.hpp"

namespace skerry::store {
namespace {

Value decode_node(const Decoder& decoder, const Json& json, const std::vector<Value>& earlier) {
  const Op& op = decode_op(json.at("op"));
  const std::string name = json.value("name", "");
  if (op.form == Form::input) return input(name, decode_type(json.at("type")));

  const Params params = decoder.params(json.at("params"));
  std::vector<Argument> arguments = decode_each(json.at("arguments"), [&](const Json& argument) {
    return Argument(argument.at("port"), earlier[index_below(argument.at("node"), earlier.size())]);
  });
  Value value = [&] {
    // The op would take the elements as doubles, which do not hold every i64.
    if (op.form == Form::constant) return constant(params.tensor("value"));
    if (op.form == Form::feedback && json.contains("next")) return open_cycle(op, std::move(arguments));
    return step(qualified_name(op), std::move(arguments), params);
  }();
  if (!name.empty()) value = value.named(name);
  if (json.contains("backend")) value = value.on(json.at("backend"));
  if (json.contains("island")) value = value.in_island(json.at("island"));
  return value;
}

}  // namespace

const Op& decode_op(const Json& name) {
  try {
    const Op& op = find_op(name.get<std::string>());
    // A plugin's op must not be taken for a newer built-in one of its name.
    if (name != qualified_name(op)) refuse("it is built in");
    return op;
  } catch (const UsageError&) {
    refuse("it uses the op '{}', which is not defined here; load the plugin that defines it, or use a newer Skerry",
           name.get<std::string>());
  }
}

Json Encoder::encode(const Graph& graph) {
  std::vector<Value> roots = graph.inputs;
  roots.insert(roots.end(), graph.outputs.begin(), graph.outputs.end());
  std::unordered_map<const Node*, std::size_t> numbers;
  const auto number = [&](const Value& value) { return numbers.at(&value.node()); };
  Json nodes = Json::array();
  const std::vector<Value> order = in_order(roots);
  for (const Value& value : order) numbers.emplace(&value.node(), numbers.size());
  for (const Value& value : order) {
    const Node& node = value.node();
    Json& json = nodes.emplace_back(Json{{"op", qualified_name(*node.operation.op)}});
    if (node.next) {
      const std::optional<Value> next = back_edge(node);
      if (!next) refuse("a feedback's cycle was never closed; give it to close_cycle with the next frame's value");
      json["next"] = number(*next);
    }
    const auto& [name, pin, tag, place] = node.marks;
    if (!name.empty()) json["name"] = name;
    if (!pin.empty()) json["backend"] = pin;
    if (!tag.empty()) json["island"] = tag;
    if (node.is(Form::input)) {
      json["type"] = store::encode(node.type);
      continue;
    }
    json["params"] = encode(node.operation.params);
    Json& arguments = json["arguments"] = Json::array();
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      arguments.push_back({{"port", node.operation.ports[i]}, {"node", number(node.inputs[i])}});
  }
  return {{"nodes", std::move(nodes)},
          {"inputs", encode_each(graph.inputs, number)},
          {"outputs", encode_each(graph.outputs, number)}};
}

Graph Decoder::graph(const Json& json) const {
  std::vector<Value> values;
  for (const Json& node : json.at("nodes")) values.push_back(decode_node(*this, node, values));
  const auto value = [&](const Json& number) { return values[index_below(number, values.size())]; };
  for (std::size_t index = 0; index < values.size(); ++index)
    if (values[index].node().next) BackEdges::close(values[index], value(json.at("nodes").at(index).at("next")));
  return {decode_each(json.at("inputs"), value), decode_each(json.at("outputs"), value)};
}

}  // namespace skerry::store
