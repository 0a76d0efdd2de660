#include "ops/view_path.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/fail.hpp"
#include "core/node.hpp"
#include "core/type_rules.hpp"

namespace skerry {
namespace {

bool is_forwarded(const Node& node, std::size_t input) {
  return port_of(node.operation, input).entries == Entries::forwarded;
}

Value whole_region_of(const Value& image) { return step("locate", {image}, {{"color", Color::gray}}); }

Value record_of(const ModelView& view) {
  std::vector<Argument> fields{{"in.value", view.value}};
  for_each_part(view, [&](const std::string& name, const Value& part) { fields.emplace_back("in." + name, part); });
  return step("record", std::move(fields));
}

[[noreturn]] void refuse_mixture(const Node& node, std::string_view what) {
  refuse("{} chooses among {}; convert each of them to regions or masks first, and choose among those", title_of(node),
         what);
}

/// The views at an op's forwarded inputs, by index. An optional input without a view, such as `initial`, has none.
std::vector<std::optional<ModelView>> forwarded_views(const Node& node, const Views& views) {
  std::vector<std::optional<ModelView>> given(node.inputs.size());
  for (std::size_t index = 0; index < given.size(); ++index) {
    const Port& port = port_of(node.operation, index);
    const Value& input = node.inputs[index];
    if (port.entries != Entries::forwarded) continue;
    if (const auto found = views.find(&input.node()); found != views.end()) {
      given[index] = found->second;
    } else if (port.min > 0) {
      if (input.type().kind() != Kind::image) refuse_mixture(node, "values of which only some come from an image");
      given[index] = ModelView{.value = input, .frame = input, .place = whole_region_of(input)};
    }
  }
  return given;
}

}

std::vector<PathLink> find_path(const Value& end, const PathRules& rules) {
  std::unordered_set<const Node*> seen;
  // A cycle's value is not computed from the inputs of the node that reads it.
  const auto enter = [&](const Node& node) {
    return rules.follows(node.type) && !node.is(Form::state_read) && seen.insert(&node).second;
  };

  // Going forward, find each node's distance from the nearest start.
  std::vector<PathLink> links;
  std::unordered_map<const Node*, int> distance;
  for (const Value& value : in_order({&end, 1}, enter)) {
    const Node& node = value.node();
    if (rules.starts_at(node)) {
      links.push_back({value});
      distance[&node] = 0;
      continue;
    }
    const bool forwarding = forwards(*node.operation.op);
    std::optional<std::pair<int, std::size_t>> nearest;
    for (std::size_t index = 0; index < node.inputs.size(); ++index) {
      const auto found = distance.find(&node.inputs[index].node());
      if (found == distance.end() || !(forwarding ? is_forwarded(node, index) : rules.passes(node, index))) continue;
      if (!nearest || found->second < nearest->first) nearest = {found->second, index};
    }
    if (!nearest) continue;
    links.push_back({value, forwarding ? PathLink::Role::forwarding : PathLink::Role::ordinary, nearest->second});
    distance[&node] = nearest->first + 1;
  }

  // Going back, keep the links that lead to the end.
  std::unordered_set<const Node*> needed{&end.node()};
  for (std::size_t place = links.size(); place-- > 0;) {
    const PathLink& link = links[place];
    const Node& node = link.value.node();
    if (!needed.contains(&node) || link.role == PathLink::Role::start) continue;
    for (std::size_t index = 0; index < node.inputs.size(); ++index)
      if (index == link.input || is_forwarded(node, index)) needed.insert(&node.inputs[index].node());
  }
  std::erase_if(links, [&](const PathLink& link) { return !needed.contains(&link.value.node()); });
  return links;
}

std::string title_of(const Node& node) {
  const std::string& op = node.operation.op->name;
  return node.marks.name.empty() ? fmt::format("'{}'", op) : fmt::format("step '{}' ({})", node.marks.name, op);
}

ModelView forward_view(const Node& node, const Views& views) {
  std::vector<std::optional<ModelView>> given = forwarded_views(node, views);
  const auto has_region = [](const std::optional<ModelView>& view) { return view && view->region; };
  const bool any_region = std::ranges::any_of(given, has_region);

  std::optional<ModelView> result;
  std::vector<Argument> arguments;
  for (std::size_t index = 0; index < given.size(); ++index) {
    if (!is_forwarded(node, index)) arguments.emplace_back(node.operation.ports[index], node.inputs[index]);
    if (!given[index]) continue;
    ModelView& view = *given[index];
    if (any_region && !view.region) view.region = whole_region_of(view.frame);
    if (!result) result = view;
    if (view.size != result->size) refuse_mixture(node, "models whose inputs differ in size");
    if (view.model != result->model) result->model = nullptr;
    result->asynchronous |= view.asynchronous || timing_of(node.operation).asynchronous;
    arguments.emplace_back(node.operation.ports[index], record_of(view));
  }

  const Value chosen = [&] {
    try {
      return step(qualified_name(*node.operation.op), arguments, node.operation.params);
    } catch (const UsageError&) {
      if (std::ranges::count(given, true, &std::optional<ModelView>::has_value) > 1)
        refuse_mixture(node, "values from pictures of different types");
      refuse("{} has a forwarded port, which must take any type; change its type rule, or its port's `entries`",
             title_of(node));
    }
  }();
  result->value = chosen["value"];
  for_each_part(*result, [&](const std::string& name, Value& part) { part = chosen[name]; });
  return *result;
}

void prefer_original(ModelView& view, const Value& original) {
  if (!view.asynchronous) view.value = original;
}

Value on_carried_value(const PathLink& link, const Value& carried) {
  std::vector<Value> inputs = link.value.node().inputs;
  if (&inputs[link.input].node() == &primitive(carried).node()) return link.value;
  inputs[link.input] = carried;
  return primitive(rebuild(link.value.node(), inputs));
}

}
