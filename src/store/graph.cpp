// A graph is stored as the user wrote it, before any lowering, so it stays valid as long as its ops do.
#include <unordered_map>

#include "core/node.hpp"
#include "store/codec.hpp"

namespace skerry::store {
namespace {

Value decode_node(const Decoder& decoder, const Json& json, const std::vector<Value>& earlier) {
  const std::string& op = decode_op(json.at("op")).name;
  const std::string name = json.value("name", "");
  if (op == "input") return input(name, decode_type(json.at("type")));

  const Params params = decoder.params(json.at("params"));
  std::vector<Argument> arguments = decode_each(json.at("arguments"), [&](const Json& argument) {
    return Argument(argument.at("port"), earlier[index_below(argument.at("node"), earlier.size())]);
  });
  // The op would take the elements as doubles, which do not hold every i64.
  Value value = op == "constant" ? constant(params.tensor("value")) : step(op, std::move(arguments), params);
  if (!name.empty()) value = value.named(name);
  if (json.contains("backend")) value = value.on(json.at("backend"));
  if (json.contains("island")) value = value.in_island(json.at("island"));
  return value;
}

}  // namespace

const Op& decode_op(const Json& name) {
  try {
    return find_op(name.get<std::string>());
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
  for (const Value& value : in_order(roots)) {
    const Node& node = value.node();
    numbers.emplace(&node, nodes.size());
    Json& json = nodes.emplace_back(Json{{"op", node.operation.op->name}});
    const auto& [name, pin, tag, place] = node.marks;
    if (!name.empty()) json["name"] = name;
    if (!pin.empty()) json["backend"] = pin;
    if (!tag.empty()) json["island"] = tag;
    if (node.is("input")) {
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
  return {decode_each(json.at("inputs"), value), decode_each(json.at("outputs"), value)};
}

}  // namespace skerry::store
