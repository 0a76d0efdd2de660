#include <limits>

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

Json encode_step(Encoder& encoder, const Step& step) {
  // Taken apart whole, so that a new field cannot be forgotten. `model` and `stateful` follow from the island, and
  // `target` from the bundle.
  const auto& [name, backend, target, island, code, inputs, outputs, mapped, model, pool, stateful, period, branch,
               latest_of, origins, notes] = step;
  return {{"name", name},     {"backend", backend},    {"island", encoder.encode(island)},
          {"inputs", inputs}, {"outputs", outputs},    {"mapped", mapped},
          {"period", period}, {"branch", branch},      {"origins", origins},
          {"notes", notes},   {"latest_of", latest_of}};
}

Step decode_step(const Decoder& decoder, const Json& json, const Plan& plan) {
  Step step{.name = json.at("name"),
            .backend = json.at("backend"),
            .island = decoder.island(json.at("island")),
            .inputs = indices_below(json.at("inputs"), plan.slots.size()),
            .outputs = indices_below(json.at("outputs"), plan.slots.size()),
            .mapped = json.at("mapped"),
            .period = static_cast<int>(number_within(json.at("period"), 1, std::numeric_limits<int>::max())),
            .branch = index_below(json.at("branch"), plan.branches),
            .latest_of = index_below(json.at("latest_of"), plan.branches),
            .origins = json.at("origins"),
            .notes = json.at("notes")};
  const Island& island = step.island;
  if (step.inputs.size() != island.inputs.size() || step.mapped.size() != island.inputs.size() ||
      step.outputs.size() != island.outputs.size() || step.origins.size() != island.nodes.size())
    malformed(fmt::format("the step '{}' does not fit its island", step.name));
  for (const Island::Node& node : island.nodes) step.stateful |= node.operation.op->stateful;
  if (const Operation& first = island.nodes[0].operation; first.op->name == "run_model")
    step.model = first.params.model("model");
  return step;
}

}  // namespace

Json Encoder::encode(const Island& island) {
  const auto encode_input = [&](const Island::Input& input) {
    const auto& [type, constant] = input;
    return Json{{"type", store::encode(type)}, {"constant", encode(constant)}};
  };
  const auto encode_node = [&](const Island::Node& node) {
    const auto& [op, params, ports, inputs, output] = node.operation;
    return Json{{"op", op->name},
                {"params", encode(params)},
                {"ports", ports},
                {"inputs", store::encode(inputs)},
                {"output", store::encode(output)},
                {"arguments", node.arguments}};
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
    const auto& [name, type, constant, writer, readers, kept] = slot;
    return Json{{"name", name}, {"type", store::encode(type)}, {"constant", encode(constant)}};
  };
  const auto& [slots, steps, inputs, outputs, output_names, threads, branches] = plan;
  return {{"slots", encode_each(slots, encode_slot)},
          {"steps", encode_each(steps, [&](const Step& step) { return encode_step(*this, step); })},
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
  plan.steps = decode_each(json.at("steps"), [&](const Json& step) { return decode_step(*this, step, plan); });
  plan.inputs = decode_each(json.at("inputs"), [&](const Json& slot) {
    return static_cast<int>(number_within(slot, -1, std::ssize(plan.slots) - 1));
  });
  plan.outputs = indices_below(json.at("outputs"), plan.slots.size());
  json.at("output_names").get_to(plan.output_names);
  if (plan.output_names.size() != plan.outputs.size()) malformed("the outputs and their names differ in number");
  connect_slots(plan);
  return plan;
}

void connect_slots(Plan& plan) {
  for (Slot& slot : plan.slots) {
    slot.writer = -1;
    slot.readers.clear();
    slot.kept = false;
  }
  for (int step = 0; step < std::ssize(plan.steps); ++step) {
    for (const int slot : plan.steps[step].inputs) plan.slots[slot].readers.push_back(step);
    for (const int slot : plan.steps[step].outputs) plan.slots[slot].writer = step;
  }
  for (const int slot : plan.outputs) plan.slots[slot].kept = true;
}

}  // namespace skerry::store
