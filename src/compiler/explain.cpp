#include <algorithm>
#include <nlohmann/json.hpp>

#include "compiler/compile.hpp"
#include "compiler/program.hpp"
#include "core/fail.hpp"
#include "core/transfers.hpp"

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
  for (const Step& step : plan.steps) {
    std::vector<Type> values;
    values.reserve(step.inputs.size() + step.island.nodes.size());
    for (std::size_t index = 0; index < step.inputs.size(); ++index)
      values.push_back(step.mapped[index] ? slots[step.inputs[index]].entry() : slots[step.inputs[index]]);
    for (std::size_t node = 0; node < step.island.nodes.size(); ++node) values.push_back(step.type_of(node, values));
    for (std::size_t index = 0; index < step.outputs.size(); ++index) {
      Type& slot = slots[step.outputs[index]];
      const Type& value = values[step.island.outputs[index]];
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
  if (bytes_of(type) < 0) return text;
  return fmt::format("{}, {} bytes{}", text, bytes_of(type), type.is_list() ? " each" : "");
}

/// How a step runs, besides its backend.
std::vector<std::string> manner(const Plan& plan, const Step& step) {
  std::vector<std::string> traits;
  if (step.target.is_device()) traits.push_back(step.target.name());
  if (const auto list = std::ranges::find(step.mapped, true); list != step.mapped.end())
    traits.push_back("for each of " + plan.slots[step.inputs[list - step.mapped.begin()]].name);
  if (step.period > 1) traits.push_back(fmt::format("every {} frames", step.period));
  if (step.branch > 0) traits.emplace_back("at its own pace");
  if (step.stateful) traits.emplace_back("in frame order");
  if (step.model)
    traits.push_back(fmt::format("{} {} request{}, batches of {}{}", step.pool.requests,
                                 step.pool.async ? "async" : "sync", step.pool.requests == 1 ? "" : "s",
                                 step.pool.batch == 1 ? "" : "up to ", step.pool.batch));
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
  for (const Step& step : plan.steps)
    if (step.pool.batch > 1) found.push_back(fmt::format("the inputs of {} are gathered into batches", step.name));
  return found;
}

/// What a step on a device does to get at an input, or to hand on an output.
std::string_view upload_note(const Plan& plan, int step, int slot) {
  if (!plan.steps[step].target.is_device() || !is_uploaded(plan, plan.slots[slot])) return "";
  const auto on_device = [&](int reader) { return plan.steps[reader].target.is_device(); };
  const bool first = *std::ranges::find_if(plan.slots[slot].readers, on_device) == step;
  return first || plan.slots[slot].type.kind() != Kind::image ? " (upload)" : " (on the device already)";
}

std::string_view download_note(const Plan& plan, int step, int slot) {
  if (!plan.steps[step].target.is_device()) return "";
  return is_downloaded(plan, plan.slots[slot]) ? " (download)" : " (stays on the device)";
}

std::string as_text(const Explained& explained) {
  const Plan& plan = explained.plan;
  std::string text;
  for (const int input : plan.inputs)
    if (input >= 0) text += fmt::format("input {}\n", slot_text(explained, input));
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    const Step& step = plan.steps[index];
    text += fmt::format("\nisland {} on {}", step.name, step.backend);
    for (const std::string& trait : manner(plan, step)) text += ", " + trait;
    text += '\n';
    for (const int slot : step.inputs)
      text += fmt::format("  in    {}{}\n", slot_text(explained, slot), upload_note(plan, index, slot));
    for (std::size_t node = 0; node < step.island.nodes.size(); ++node)
      text += fmt::format("  op    {}{}{}\n", step.origins[node], step.origins[node].empty() ? "" : ": ",
                          describe(step.island.nodes[node].operation));
    for (const int slot : step.outputs)
      text += fmt::format("  out   {}{}\n", slot_text(explained, slot), download_note(plan, index, slot));
    for (const std::string& note : step.notes) text += fmt::format("  note  {}\n", note);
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
  for (const int reader : slot.readers) readers.push_back(plan.steps[reader].name);
  return {{"name", slot.name},
          {"type", to_string(explained.types[index])},
          {"bytes", bytes < 0 ? Json() : Json(bytes)},
          {"constant", !slot.constant.empty()},
          {"writer", slot.writer < 0 ? Json() : Json(plan.steps[slot.writer].name)},
          {"readers", readers},
          {"upload", is_uploaded(plan, slot)},
          {"download", is_downloaded(plan, slot)}};
}

std::string as_json(const Explained& explained) {
  const Plan& plan = explained.plan;
  const auto names = [&](const std::vector<int>& slots) {
    Json list = Json::array();
    for (const int slot : slots) list.push_back(slot < 0 ? Json() : Json(plan.slots[slot].name));
    return list;
  };
  Json islands = Json::array();
  for (const Step& step : plan.steps) {
    Json ops = Json::array();
    for (const Island::Node& node : step.island.nodes) ops.push_back(node.operation.op->name);
    Json island{{"name", step.name},          {"backend", step.backend},      {"ops", ops},
                {"steps", step.origins},      {"inputs", names(step.inputs)}, {"outputs", names(step.outputs)},
                {"mapped", step.is_mapped()}, {"every", step.period},         {"own_pace", step.branch > 0},
                {"notes", step.notes}};
    if (!step.model) island["target"] = step.target.name();
    if (step.model)
      island.update(
          {{"requests", step.pool.requests}, {"batch", step.pool.batch}, {"mode", step.pool.async ? "async" : "sync"}});
    islands.push_back(std::move(island));
  }
  Json slots = Json::array();
  for (std::size_t index = 0; index < plan.slots.size(); ++index) slots.push_back(slot_json(explained, index));
  const Json whole{{"islands", std::move(islands)},
                   {"slots", std::move(slots)},
                   {"inputs", names(plan.inputs)},
                   {"outputs", names(plan.outputs)},
                   {"copies", copies(plan)}};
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
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    std::string label = fmt::format("{} on {}\n", step.name, step.backend);
    for (const std::string& trait : manner(plan, step)) label += trait + '\n';
    for (const Island::Node& node : step.island.nodes) label += '\n' + node.operation.op->name;
    for (const std::string& note : step.notes) label += "\n(" + note + ')';
    dot += fmt::format("  island{} [label={}, style=\"rounded,filled\", fillcolor={}];\n", index, dot_string(label),
                       step.model ? "lightblue" : "wheat");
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
