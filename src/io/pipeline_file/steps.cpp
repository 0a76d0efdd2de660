#include "io/pipeline_file/steps.hpp"

#include <algorithm>

#include "core/components.hpp"
#include "io/pipeline_file/parse_error.hpp"
#include "io/pipeline_file/types.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

/// One value, or those of a list.
std::span<const Item> one_or_more(const Item& item) {
  return item.is_list() ? std::span<const Item>(item.items) : std::span<const Item>(&item, 1);
}

std::vector<std::string> keys_of(const Op& op) {
  std::vector<std::string> keys{"op"};
  for (const Port& port : op.ports) keys.push_back(port.name);
  for (const Param& param : op.params) keys.push_back(param.name);
  keys.insert(keys.end(), {"backend", "island"});
  return keys;
}

const Op& read_op(const Item& step) {
  if (!step.is_map()) refuse_at(step.line, "expected {{op: NAME, in: NAME, ...}}, and found {}", describe(step));
  const Item* name = step.find("op");
  if (name == nullptr) refuse_at(step.line, "it has no 'op'; add one of those that `skerry ops` lists");
  return about("", *name, [&]() -> const Op& {
    const Op& op = find_op(read_text(*name));
    if (op.internal) refuse("the op '{}' is for Skerry's own use; take one of those that `skerry ops` lists", op.name);
    return op;
  });
}

class Reader {
 public:
  Reader(const Item& root, std::vector<Definition>& definitions) : definitions_(definitions) {
    for (const Item& model : entries_of(root, "models")) models_.emplace(model.key, models_.size());
    if (const Item* inputs = root.find("inputs")) declare_inputs(*inputs);
    const std::size_t inputs = definitions_.size();
    for (const Item& step : entries_of(root, "steps")) declare(step.key, step);
    for (std::size_t i = inputs; i < definitions_.size(); ++i)
      about("step", *definitions_[i].item, [&] { read_step(definitions_[i]); });
  }

  Reference named(const Item& item) const {
    const std::string& text = read_text(item);
    const auto found = find_name(names_, text);
    if (found == names_.end()) {
      const std::vector<std::string> known = names_of(definitions_, &Definition::name);
      refuse_at(item.line, "there is no step or input {}; {}", describe(item),
                suggestion(text.substr(0, std::min(text.find('.'), max_name_bytes)), known));
    }
    Reference reference{.item = &item, .definition = found->second};
    if (found->first.size() < text.size()) reference.field = text.substr(found->first.size() + 1);
    return reference;
  }

 private:
  Definition& declare(const std::string& name, const Item& item) {
    if (name.empty() || name.size() > max_name_bytes)
      refuse_at(item.line, "a name must have 1 to {} bytes, and this has {}", max_name_bytes, name.size());
    if (definitions_.size() == max_steps)
      refuse_at(item.line, "there are more steps than the limit of {}; split the pipeline", max_steps);
    if (!names_.emplace(name, definitions_.size()).second)
      refuse_at(item.line, "there is already an input called '{}'; rename one of the two", name);
    return definitions_.emplace_back(Definition{.name = name, .item = &item});
  }

  void declare_inputs(const Item& inputs) {
    if (!inputs.is_map()) {
      for (const Item& name : one_or_more(inputs))
        declare(about("key", inputs, [&]() -> auto& { return read_text(name); }), name);
      return;
    }
    for (const Item& entry : inputs.items)
      declare(entry.key, entry).type = about("input", entry, [&] { return read_type(entry); });
  }

  void read_step(Definition& step) {
    const Op& op = read_op(*step.item);
    step.op = &op;
    const auto [keys, fresh] = keys_.try_emplace(&op);
    if (fresh) keys->second = keys_of(op);
    check_keys(*step.item, keys->second);
    for (const Port& port : op.ports)
      if (const Item* given = step.item->find(port.name)) read_port(step, port, *given);
    for (const Param& param : op.params) {
      const Item* given = step.item->find(param.name);
      if (given == nullptr) continue;
      if (param.kind == ParamKind::model)
        step.models.push_back({param.name, find_model(*given)});
      else
        step.params.set(param.name, read_param(*given, param));
    }
    if (const Item* pin = step.item->find("backend")) step.pin = read_text(*pin);
    if (const Item* tag = step.item->find("island")) step.tag = read_text(*tag);
  }

  std::size_t find_model(const Item& item) const {
    const auto found = models_.find(read_text(item));
    if (found != models_.end()) return found->second;
    std::vector<std::string> known = names_of(models_, &NameIndex::value_type::first);
    std::ranges::sort(known);
    refuse_at(item.line, "there is no model {}; {}", describe(item),
              known.empty() ? "add it under 'models', with its path" : suggestion(item.text, known));
  }

  bool is_numbers(const Item& item) const {
    if (item.is_list()) return std::ranges::all_of(item.items, [&](const Item& entry) { return is_numbers(entry); });
    if (!parse_number(item.text)) return false;
    if (!names_.contains(item.text)) {
      // "1.0" is a number even beside a step called 1, and that step's output 0 when it is quoted.
      return !item.quoted || find_name(names_, item.text) == names_.end();
    }
    if (!item.quoted)
      refuse_at(item.line, "{0} is both a number and a name; write \"{0}\" for the name, or rename it", item.text);
    return false;
  }

  Reference reference(const Item& item) const {
    if (item.is_list() || is_numbers(item)) return {.item = &item, .numbers = read_tensor(item)};
    return named(item);
  }

  void read_port(Definition& step, const Port& port, const Item& given) const {
    // Where there is room for only one value, a list of numbers is that value.
    // An empty one is a value only where it can be handed on, as an `initial` is.
    const bool filled = given.is_scalar() || !given.items.empty() || port.entries == Entries::forwarded;
    if (port.max == 1 && is_numbers(given) && filled) {
      step.arguments.emplace_back(port.name, reference(given));
      return;
    }
    for (const Item& value : one_or_more(given)) {
      if (!value.is_map()) {
        step.arguments.emplace_back(port.name, reference(value));
        continue;
      }
      if (!port.keyed) refuse_at(value.line, "'{}' of {} takes a name or a list, not a map", port.name, step.op->name);
      for (const Item& entry : value.items) step.arguments.emplace_back(port.name + "." + entry.key, reference(entry));
    }
  }

  std::vector<Definition>& definitions_;
  NameIndex names_;
  NameIndex models_;
  std::unordered_map<const Op*, std::vector<std::string>> keys_;
};

/// Moves the `in` of each `previous` that lies on a cycle out of its arguments.
void cut_cycles(std::vector<Definition>& definitions) {
  std::vector<std::vector<int>> reads(definitions.size());
  for (std::size_t index = 0; index < definitions.size(); ++index)
    for (const auto& [port, reference] : definitions[index].arguments)
      if (reference.definition) reads[index].push_back(static_cast<int>(*reference.definition));
  const std::vector<int> component = strong_components(reads);
  for (std::size_t index = 0; index < definitions.size(); ++index) {
    Definition& step = definitions[index];
    if (step.op == nullptr || step.op->form != Form::feedback || step.arguments.empty()) continue;
    const auto& [port, reference] = step.arguments.front();
    if (port != "in" || !reference.definition || component[*reference.definition] != component[index]) continue;
    step.back_edge = reference;
    step.arguments.erase(step.arguments.begin());
  }
}

struct Visit {
  std::size_t definition = 0;
  std::size_t next_argument = 0;
};

[[noreturn]] void refuse_cycle(const std::vector<Definition>& definitions, std::span<const Visit> cycle) {
  constexpr std::size_t most_named = 50;
  const Definition& first = definitions[cycle.front().definition];
  std::string way;
  for (const Visit& visit : cycle.subspan(1, std::min(cycle.size() - 1, most_named)))
    way += fmt::format("'{}', which reads ", definitions[visit.definition].name);
  if (cycle.size() - 1 > most_named)
    way += fmt::format("{} more steps, and the last reads ", cycle.size() - 1 - most_named);
  refuse_at(first.item->line,
            "step '{0}': the steps form a cycle: '{0}' reads {1}'{0}'; to use the last frame's value, "
            "put a `previous` between two of them",
            first.name, way);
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
  std::size_t end = text.size() <= max_name_bytes ? text.size() : text.rfind('.', max_name_bytes);
  for (; end != std::string_view::npos && end > 0; end = text.rfind('.', end - 1))
    if (const auto found = names.find(text.substr(0, end)); found != names.end()) return found;
  return names.end();
}

Steps::Steps(const Item& root) {
  const Reader reader(root, definitions);
  cut_cycles(definitions);
  order = sorted(definitions);

  const Item* wanted = root.find("outputs");
  if (wanted == nullptr || (wanted->is_list() && wanted->items.empty()))
    refuse_at(wanted ? wanted->line : 0, "there are no outputs; add 'outputs: [NAME, ...]' with names of steps");
  for (const Item& name : one_or_more(*wanted))
    outputs.push_back(about("key", *wanted, [&] { return reader.named(name); }));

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
