#include "io/pipeline_file/steps.hpp"

#include <algorithm>

#include "core/components.hpp"
#include "io/pipeline_file/expansion.hpp"

namespace skerry::pipeline_file {
namespace {

/// Moves the `in` of each `previous` that lies on a cycle out of its arguments.
void cut_cycles(std::vector<Definition>& definitions) {
  std::vector<std::vector<int>> reads(definitions.size());
  for (std::size_t index = 0; index < definitions.size(); ++index)
    for (const auto& [port, reference] : definitions[index].arguments)
      if (reference.definition) reads[index].push_back(static_cast<int>(*reference.definition));
  const std::vector<int> component = strong_components(reads);
  for (std::size_t index = 0; index < definitions.size(); ++index) {
    Definition& step = definitions[index];
    if (step.op == nullptr || step.op->form != Form::feedback) continue;
    const auto in = std::ranges::find(step.arguments, "in", &std::pair<std::string, Reference>::first);
    if (in == step.arguments.end() || !in->second.definition) continue;
    if (component[*in->second.definition] != component[index]) continue;
    step.back_edge = in->second;
    step.arguments.erase(in);
  }
}

struct Visit {
  std::size_t definition = 0;
  std::size_t next_argument = 0;
};

[[noreturn]] void refuse_cycle(const std::vector<Definition>& definitions, std::span<const Visit> cycle) {
  constexpr std::size_t most_named = 50;
  std::vector<const Site*> steps;
  for (const Visit& visit : cycle)
    if (definitions[visit.definition].named) steps.push_back(&definitions[visit.definition].site);
  const Site& first = *steps.front();
  std::string way;
  for (const Site* step : std::span(steps).subspan(1, std::min(steps.size() - 1, most_named)))
    way += fmt::format("'{}', which reads ", step->step);
  if (steps.size() - 1 > most_named)
    way += fmt::format("{} more steps, and the last reads ", steps.size() - 1 - most_named);
  refuse_at(first.position.line,
            "step '{0}': the steps form a cycle: '{0}' reads {1}'{0}'; to use the last frame's value, "
            "put a `previous` between two of them",
            first.step, way);
}

std::vector<std::size_t> sorted(const std::vector<Definition>& definitions) {
  enum class State : std::uint8_t { unseen, open, done };
  std::vector<State> states(definitions.size());
  std::vector<std::size_t> order;
  std::vector<Visit> path;
  const auto enter = [&](std::size_t definition) {
    if (states[definition] == State::open)
      refuse_cycle(definitions, {std::ranges::find(path, definition, &Visit::definition), path.end()});
    if (states[definition] == State::done) return;
    states[definition] = State::open;
    path.push_back({definition});
  };
  for (std::size_t start = 0; start < definitions.size(); ++start) {
    enter(start);
    while (!path.empty()) {
      Visit& visit = path.back();
      const auto& arguments = definitions[visit.definition].arguments;
      if (visit.next_argument == arguments.size()) {
        states[visit.definition] = State::done;
        order.push_back(visit.definition);
        path.pop_back();
      } else if (const auto read = arguments[visit.next_argument++].second.definition) {
        enter(*read);
      }
    }
  }
  return order;
}

}

NameIndex::const_iterator find_name(const NameIndex& names, std::string_view text) {
  if (text.empty()) return names.find(text);
  std::size_t end = text.size() <= max_name_bytes ? text.size() : text.rfind('.', max_name_bytes);
  for (; end != std::string_view::npos && end > 0; end = text.rfind('.', end - 1))
    if (const auto found = names.find(text.substr(0, end)); found != names.end()) return found;
  return names.end();
}

Steps::Steps(const Document& document, const Library& library, std::span<const Model> loaded) {
  Expansion(document, library, loaded, *this).run();
  cut_cycles(definitions);
  order = sorted(definitions);

  needed.resize(definitions.size());
  std::vector<std::size_t> due;
  const auto need = [&](const Reference& reference) {
    if (!reference.definition || needed[*reference.definition]) return;
    needed[*reference.definition] = true;
    due.push_back(*reference.definition);
  };
  std::ranges::for_each(outputs, need);
  while (!due.empty()) {
    const Definition& definition = definitions[due.back()];
    due.pop_back();
    for (const auto& [port, reference] : definition.arguments) need(reference);
    if (definition.back_edge) need(*definition.back_edge);
  }
}

}
