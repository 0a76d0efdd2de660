// A plan in an archive. Its keys are those of plan version 1, where an island is called a step.
#include <limits>
#include <map>

#include "core/node.hpp"
#include "store/codec.hpp"

namespace skerry::store {
namespace {

std::vector<int> indices_below(const Json& json, std::size_t count) {
  return decode_each(json, [&](const Json& index) { return index_below(index, count); });
}

Island::Node decode_node(const Decoder& decoder, const Json& json, std::size_t earlier_values) {
  const Op& op = decode_op(json.at("op"));
  Island::Node node{{&op, check_params(op.params, decoder.params(json.at("params"))), json.at("ports"),
                     decode_types(json.at("inputs")), decode_type(json.at("output"))},
                    indices_below(json.at("arguments"), earlier_values)};
  const Operation& operation = node.operation;
  // A plugin's op may have changed since.
  if (!op.infer || operation.ports.size() != node.arguments.size() || operation.inputs.size() != node.arguments.size())
    malformed(fmt::format("a use of {} does not fit the op", op.name));
  for (const Port& port : op.ports) {
    int count = 0;
    for (std::size_t index = 0; index < operation.ports.size(); ++index) count += &port_of(operation, index) == &port;
    if (count < port.min || count > port.max) malformed(fmt::format("{} has {} at '{}'", op.name, count, port.name));
  }
  return node;
}

Json encode_island(Encoder& encoder, const PlannedIsland& island) {
  // Taken apart whole, so that a new field cannot be forgotten. `model` and `lookahead` follow from the body, and
  // `target` from the bundle.
  const auto& [name, backend, target, body, code, inputs, outputs, mapped, model, pool, state, period, lookahead,
               branch, latest_of, origins, notes] = island;
  return {{"name", name},     {"backend", backend},     {"island", encoder.encode(body)},
          {"inputs", inputs}, {"outputs", outputs},     {"mapped", mapped},
          {"period", period}, {"branch", branch},       {"origins", origins},
          {"notes", notes},   {"latest_of", latest_of}, {"state", state}};
}

/// Plans of Skerry 0.1 do not name their state.
void name_missing_states(Plan& plan) {
  std::map<std::string, int> repeats;
  for (PlannedIsland& island : plan.islands) {
    if (!island.state.empty()) continue;
    for (std::size_t node = 0; node < island.origins.size(); ++node)
      if (const Op& op = *island.body.nodes[node].operation.op; op.stateful)
        island.state += fmt::format("{}/{} on {};", island.origins[node], op.name, island.backend);
    if (!island.state.empty()) island.state += std::to_string(repeats[island.state]++);
  }
}

PlannedIsland decode_island(const Decoder& decoder, const Json& json, const Plan& plan) {
  PlannedIsland island{.name = json.at("name"),
                       .backend = json.at("backend"),
                       .body = decoder.island(json.at("island")),
                       .inputs = indices_below(json.at("inputs"), plan.slots.size()),
                       .outputs = indices_below(json.at("outputs"), plan.slots.size()),
                       .mapped = json.at("mapped"),
                       .state = json.value("state", ""),
                       .period = static_cast<int>(number_within(json.at("period"), 1, std::numeric_limits<int>::max())),
                       .branch = index_below(json.at("branch"), plan.branches),
                       .latest_of = index_below(json.at("latest_of"), plan.branches),
                       .origins = json.at("origins"),
                       .notes = json.at("notes")};
  const Island& body = island.body;
  if (island.inputs.size() != body.inputs.size() || island.mapped.size() != body.inputs.size() ||
      island.outputs.size() != body.outputs.size() || island.origins.size() != body.nodes.size())
    malformed(fmt::format("the island '{}' does not fit its slots", island.name));
  if (island.is(Form::model)) island.model = body.nodes[0].operation.params.model("model");
  island.lookahead = Lookahead::of(timing_of(body.nodes[0].operation));
  return island;
}

}  // namespace

Json Encoder::encode(const Island& island) {
  const auto encode_input = [&](const Island::Input& input) {
    const auto& [type, constant] = input;
    return Json{{"type", store::encode(type)}, {"constant", encode(constant)}};
  };
  const auto encode_node = [&](const Island::Node& node) {
    const auto& [op, params, ports, inputs, output] = node.operation;
    return Json{{"op", qualified_name(*op)},       {"params", encode(params)},        {"ports", ports},
                {"inputs", store::encode(inputs)}, {"output", store::encode(output)}, {"arguments", node.arguments}};
  };
  const auto& [inputs, nodes, outputs] = island;
  return {
      {"inputs", encode_each(inputs, encode_input)}, {"nodes", encode_each(nodes, encode_node)}, {"outputs", outputs}};
}

Island Decoder::island(const Json& json) const {
  Island island{.inputs = decode_each(json.at("inputs"), [&](const Json& input) {
                  return Island::Input{decode_type(input.at("type")), data(input.at("constant"))};
                })};
  const auto values = [&] { return std::ssize(island.inputs) + std::ssize(island.nodes); };
  for (const Json& node : json.at("nodes")) island.nodes.push_back(decode_node(*this, node, values()));
  island.outputs = decode_each(json.at("outputs"), [&](const Json& output) {
    return static_cast<int>(number_within(output, std::ssize(island.inputs), values() - 1));
  });
  if (island.outputs.empty()) malformed("an island has no outputs");
  return island;
}

Json Encoder::encode(const Plan& plan) {
  const auto encode_slot = [&](const Slot& slot) {
    const auto& [name, type, constant, writer, readers, kept, space] = slot;
    return Json{{"name", name}, {"type", store::encode(type)}, {"constant", encode(constant)}};
  };
  const auto& [slots, islands, inputs, outputs, output_names, threads, branches, target] = plan;
  return {{"slots", encode_each(slots, encode_slot)},
          {"steps", encode_each(islands, [&](const PlannedIsland& island) { return encode_island(*this, island); })},
          {"inputs", inputs},
          {"outputs", outputs},
          {"output_names", output_names},
          {"branches", branches}};
}

Plan Decoder::plan(const Json& json) const {
  Plan plan;
  plan.slots = decode_each(json.at("slots"), [&](const Json& slot) {
    return Slot{slot.at("name"), decode_type(slot.at("type")), data(slot.at("constant"))};
  });
  plan.branches = static_cast<int>(number_within(json.at("branches"), 1, std::ssize(json.at("steps")) + 1));
  plan.islands = decode_each(json.at("steps"), [&](const Json& island) { return decode_island(*this, island, plan); });
  plan.inputs = decode_each(json.at("inputs"), [&](const Json& slot) {
    return static_cast<int>(number_within(slot, -1, std::ssize(plan.slots) - 1));
  });
  plan.outputs = indices_below(json.at("outputs"), plan.slots.size());
  json.at("output_names").get_to(plan.output_names);
  if (plan.output_names.size() != plan.outputs.size()) malformed("the outputs and their names differ in number");
  connect_slots(plan);
  name_missing_states(plan);
  return plan;
}

}  // namespace skerry::store
