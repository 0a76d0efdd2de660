// A plan as text, JSON or a Graphviz graph.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "compiler/compile.hpp"
#include "compiler/flat_graph.hpp"
#include "core/copies.hpp"
#include "core/demand.hpp"
#include "core/explanations.hpp"
#include "core/fail.hpp"

namespace skerry {
namespace {

using Json = nlohmann::ordered_json;

/// The plan leaves image sizes open, so a slot is shown with the type that it has for the inputs being explained.
struct Explained {
  const Plan& plan;
  std::vector<Type> types;
};

std::vector<Type> sized_slots(const Plan& plan, std::span<const Type> inputs) {
  std::vector<Type> slots;
  slots.reserve(plan.slots.size());
  for (const Slot& slot : plan.slots) slots.push_back(slot.type);
  for (std::size_t index = 0; index < inputs.size(); ++index)
    if (plan.inputs[index] >= 0 && inputs[index].known()) slots[plan.inputs[index]] = inputs[index];
  for (const PlannedIsland& island : plan.islands) {
    std::vector<Type> values;
    values.reserve(island.inputs.size() + island.body.nodes.size());
    for (std::size_t index = 0; index < island.inputs.size(); ++index)
      values.push_back(island.mapped[index] ? slots[island.inputs[index]].entry() : slots[island.inputs[index]]);
    for (std::size_t node = 0; node < island.body.nodes.size(); ++node) values.push_back(island.type_of(node, values));
    for (std::size_t index = 0; index < island.outputs.size(); ++index) {
      Type& slot = slots[island.outputs[index]];
      const Type& value = values[island.body.outputs[index]];
      slot = slot.is_list() ? Type::list(value) : value;
    }
  }
  return slots;
}

std::int64_t bytes_of(const Type& type) {
  if (type.kind() != Kind::record) return type.bytes();
  std::int64_t sum = 0;
  for (const auto& [name, field] : type.fields()) {
    if (bytes_of(field) < 0) return any_size;
    sum += bytes_of(field);
  }
  return sum;
}

std::string slot_text(const Explained& explained, int slot) {
  const Type& type = explained.types[slot];
  const Data& constant = explained.plan.slots[slot].constant;
  if (constant.kind() == Kind::tensor && constant.tensor().shape().empty())
    return to_string(ParamValue(constant.tensor()));
  std::string text = fmt::format("{}: {}", explained.plan.slots[slot].name, to_string(type));
  if (bytes_of(type) >= 0) text += fmt::format(", {} bytes{}", bytes_of(type), type.is_list() ? " each" : "");
  if (const MemorySpace space = explained.plan.slots[slot].space; space.is_device()) text += ", on " + space.name();
  return text;
}

/// How an island runs, besides its backend.
std::vector<std::string> manner(const Plan& plan, const PlannedIsland& island) {
  std::vector<std::string> traits;
  if (island.target.is_device()) traits.push_back(island.target.name());
  if (const auto list = std::ranges::find(island.mapped, true); list != island.mapped.end())
    traits.push_back("for each of " + plan.slots[island.inputs[list - island.mapped.begin()]].name);
  if (island.period > 1) traits.push_back(fmt::format("every {} frames", island.period));
  if (island.branch > 0) traits.emplace_back("at its own pace");
  if (!island.state.empty()) traits.emplace_back("in frame order");
  if (const Lookahead& ahead = island.lookahead; ahead.frames > 0)
    traits.push_back(ahead.timed() ? fmt::format("looking {:g} s ahead", ahead.seconds)
                                   : fmt::format("looking {} frames ahead", ahead.frames));
  if (island.model)
    traits.push_back(fmt::format("{} {} request{}, batches of {}{}", island.pool.requests,
                                 island.pool.async ? "async" : "sync", island.pool.requests == 1 ? "" : "s",
                                 island.pool.batch == 1 ? "" : "up to ", island.pool.batch));
  return traits;
}

/// Slots are handed on as they are. These are the only places where bytes are moved without being computed.
std::vector<std::string> copies(const Plan& plan) {
  std::vector<std::string> found;
  for (const int input : plan.inputs)
    if (input >= 0 && plan.slots[input].type.kind() == Kind::tensor && !plan.slots[input].readers.empty())
      found.push_back(fmt::format("{} is packed if it is strided", plan.slots[input].name));
  for (const Slot& slot : plan.slots) {
    if (is_downloaded(plan, slot)) found.push_back(fmt::format("{} is downloaded", slot.name));
    if (is_uploaded(plan, slot)) found.push_back(fmt::format("{} is uploaded", slot.name));
  }
  for (const PlannedIsland& island : plan.islands)
    if (island.pool.batch > 1)
      found.push_back(fmt::format("the inputs of {} are gathered into batches{}", island.name,
                                  plan.slots[island.inputs[0]].space.is_device() ? " unless they lie in one" : ""));
  return found;
}

/// What a source may leave undone for this input.
std::vector<std::string> input_notes(const Plan& plan, std::size_t input) {
  const Demand demand = demand_of(plan, input);
  std::vector<std::string> notes;
  if (!demand.needs_all()) {
    std::vector<std::string> periods;
    periods.reserve(demand.periods.size());
    for (const int period : demand.periods) periods.push_back(fmt::format("every {}", period));
    notes.push_back(fmt::format("its pixels are read only {} frames, so a video file decodes no more than those need",
                                listed(periods)));
  }
  if (!demand.scaled.empty())
    notes.emplace_back("it is only read scaled down, so --shrink-jpegs can decode a JPEG at a smaller size");
  return notes;
}

std::string as_text(const Explained& explained) {
  const Plan& plan = explained.plan;
  std::string text;
  for (std::size_t input = 0; input < plan.inputs.size(); ++input) {
    if (plan.inputs[input] >= 0) text += fmt::format("input {}\n", slot_text(explained, plan.inputs[input]));
    for (const std::string& note : input_notes(plan, input)) text += fmt::format("  note  {}\n", note);
  }
  for (const PlannedIsland& island : plan.islands) {
    text += fmt::format("\nisland {} on {}", island.name, island.backend);
    for (const std::string& trait : manner(plan, island)) text += ", " + trait;
    text += '\n';
    for (const int slot : island.inputs) text += fmt::format("  in    {}\n", slot_text(explained, slot));
    for (std::size_t node = 0; node < island.body.nodes.size(); ++node) {
      text += fmt::format("  op    {}{}{}\n", island.origins[node], island.origins[node].empty() ? "" : ": ",
                          describe(island.body.nodes[node].operation));
      for (const std::string& line : explanation_of(island.body.nodes[node].operation))
        text += fmt::format("          {}\n", line);
    }
    for (const int slot : island.outputs) text += fmt::format("  out   {}\n", slot_text(explained, slot));
    for (const std::string& note : island.notes) text += fmt::format("  note  {}\n", note);
  }
  text += '\n';
  for (std::size_t index = 0; index < plan.outputs.size(); ++index)
    text += fmt::format("output {}: {}\n", plan.output_names[index], to_string(explained.types[plan.outputs[index]]));
  const std::vector<std::string> moved = copies(plan);
  return text + fmt::format("copies: {}\n", moved.empty() ? "none" : listed(moved));
}

Json slot_json(const Explained& explained, std::size_t index) {
  const Plan& plan = explained.plan;
  const Slot& slot = plan.slots[index];
  const std::int64_t bytes = bytes_of(explained.types[index]);
  Json readers = Json::array();
  for (const int reader : slot.readers) readers.push_back(plan.islands[reader].name);
  return {{"name", slot.name},
          {"type", to_string(explained.types[index])},
          {"bytes", bytes < 0 ? Json() : Json(bytes)},
          {"constant", !slot.constant.empty()},
          {"writer", slot.writer < 0 ? Json() : Json(plan.islands[slot.writer].name)},
          {"readers", readers},
          {"upload", is_uploaded(plan, slot)},
          {"download", is_downloaded(plan, slot)},
          {"space", slot.space.name()}};
}

std::string as_json(const Explained& explained) {
  const Plan& plan = explained.plan;
  const auto names = [&](const std::vector<int>& slots) {
    Json list = Json::array();
    for (const int slot : slots) list.push_back(slot < 0 ? Json() : Json(plan.slots[slot].name));
    return list;
  };
  Json islands = Json::array();
  for (const PlannedIsland& island : plan.islands) {
    Json ops = Json::array();
    for (const Island::Node& node : island.body.nodes) ops.push_back(node.operation.op->name);
    Json entry{{"name", island.name},          {"backend", island.backend},      {"ops", ops},
               {"steps", island.origins},      {"inputs", names(island.inputs)}, {"outputs", names(island.outputs)},
               {"mapped", island.is_mapped()}, {"every", island.period},         {"own_pace", island.branch > 0},
               {"notes", island.notes}};
    if (!island.model) entry["target"] = island.target.name();
    if (island.model)
      entry.update({{"requests", island.pool.requests},
                    {"batch", island.pool.batch},
                    {"mode", island.pool.async ? "async" : "sync"}});
    islands.push_back(std::move(entry));
  }
  Json slots = Json::array();
  for (std::size_t index = 0; index < plan.slots.size(); ++index) slots.push_back(slot_json(explained, index));
  Json notes = Json::array();
  for (std::size_t input = 0; input < plan.inputs.size(); ++input) notes.push_back(input_notes(plan, input));
  const Json whole{{"islands", std::move(islands)},   {"slots", std::move(slots)},      {"inputs", names(plan.inputs)},
                   {"input_notes", std::move(notes)}, {"outputs", names(plan.outputs)}, {"copies", copies(plan)}};
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// A Graphviz string that shows `text` as it is.
std::string dot_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    if (letter == '&') {
      result += "&amp;";
    } else if (letter == '\n') {
      result += "\\n";
    } else {
      result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return result + '"';
}

std::string as_dot(const Explained& explained) {
  const Plan& plan = explained.plan;
  std::string dot =
      "digraph skerry {\n  node [shape=box, fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n";
  for (std::size_t index = 0; index < plan.islands.size(); ++index) {
    const PlannedIsland& island = plan.islands[index];
    std::string label = fmt::format("{} on {}\n", island.name, island.backend);
    for (const std::string& trait : manner(plan, island)) label += trait + '\n';
    for (const Island::Node& node : island.body.nodes) label += '\n' + node.operation.op->name;
    for (const std::string& note : island.notes) label += "\n(" + note + ')';
    dot += fmt::format("  island{} [label={}, style=\"rounded,filled\", fillcolor={}];\n", index, dot_string(label),
                       island.model ? "lightblue" : "wheat");
  }
  const auto edge_from = [&](int slot, const std::string& target) {
    const int writer = plan.slots[slot].writer;
    dot += fmt::format("  {}{} -> {} [label={}];\n", writer < 0 ? "slot" : "island", writer < 0 ? slot : writer, target,
                       dot_string(slot_text(explained, slot)));
  };
  for (int slot = 0; slot < std::ssize(plan.slots); ++slot) {
    if (plan.slots[slot].writer < 0)
      dot += fmt::format("  slot{} [label={}, shape=ellipse];\n", slot, dot_string(plan.slots[slot].name));
    for (const int reader : plan.slots[slot].readers) edge_from(slot, fmt::format("island{}", reader));
  }
  for (std::size_t index = 0; index < plan.outputs.size(); ++index) {
    dot += fmt::format("  output{} [label={}, shape=ellipse, peripheries=2];\n", index,
                       dot_string(plan.output_names[index]));
    edge_from(plan.outputs[index], fmt::format("output{}", index));
  }
  return dot + "}\n";
}

}

std::string explain(const Plan& plan, std::span<const Type> inputs, ExplainFormat format) {
  const Explained explained{plan, sized_slots(plan, inputs)};
  if (format == ExplainFormat::json) return as_json(explained);
  return format == ExplainFormat::dot ? as_dot(explained) : as_text(explained);
}

}
