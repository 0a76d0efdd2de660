// Reads the keys of one step.
#include <algorithm>

#include "io/pipeline_file/expansion.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

std::vector<std::string> with_common_keys(const char* first, std::vector<std::string> keys) {
  keys.insert(keys.begin(), first);
  keys.insert(keys.end(), {"backend", "island"});
  return keys;
}

/// As in `third: score`, in a function whose own `score` is a number.
bool is_choice(const Scope& scope, const Param& param, const Item& given) {
  const Term* own = scope.param(given.text);
  return own != nullptr && own->is_numeric() && std::ranges::count(param.choices, given.text) > 0;
}

/// Whether it is a number, or lists of them, in which a parameter may stand for its numbers.
bool is_numbers(const Scope& scope, const Item& item) {
  if (item.is_list())
    return std::ranges::all_of(item.items, [&](const Item& entry) { return is_numbers(scope, entry); });
  if (const Term* param = scope.param(item.text)) return param->is_numeric();
  // `true` and `false` are numbers too, unless a step has that name.
  if (!parse_number(item.text)) return is_numeric(item) && !scope.steps.contains(item.text);
  if (!scope.steps.contains(item.text)) {
    // "1.0" is a number even beside a step called 1, and that step's output 0 when it is quoted.
    return !item.quoted || find_name(scope.steps, item.text) == scope.steps.end();
  }
  if (!item.quoted)
    refuse_at(item.line, "{0} is both a number and a name; write \"{0}\" for the name, or rename it", item.text);
  return false;
}

}

void Expansion::read(const Pending& step) {
  const Scope& scope = *step.scope;
  const Item& item = *step.item;
  Site site = steps_.definitions[step.definition].site;
  const std::size_t first_new = steps_.definitions.size();
  const Reference result = about(site, [&] {
    if (!item.is_map())
      refuse_at(item.line, "expected {{op: NAME, in: NAME, ...}} or {{expr: \"...\"}}, and found {}", describe(item));
    if (scope.function != nullptr) charge(item);
    if (const Item* pin = item.find("backend")) site.pin = read_text(*pin);
    if (const Item* tag = item.find("island")) site.tag = read_text(*tag);
    const Item* name = item.find("op");
    if (name == nullptr && item.find("expr") != nullptr) {
      // Without quotes, YAML ends the expression at its first comma.
      for (const Item& entry : item.items)
        if (entry.is_null() && entry.key != "in" && entry.key != "backend" && entry.key != "island")
          refuse_at(entry.line, "YAML takes '{:.60}' for a key; put the whole expression in quotes", entry.key);
      check_keys(item, with_common_keys("expr", {"in"}));
      return reference_to(evaluate(scope, item, site), Integers::as_i64, site);
    }
    if (name == nullptr) refuse_at(item.line, "it has no 'op'; add one of those that `skerry ops` lists, or an 'expr'");
    const Callee callee = about("", *name, [&] { return find_callee(scope, read_text(*name)); });
    const Term term = callee.op ? read_op_step(scope, item, *callee.op, site)
                                : read_function_step(scope, item, *callee.function, site);
    return reference_to(term, Integers::as_i64, site);
  });

  // The step is its last op, unless it only hands on what has a name already.
  std::vector<Definition>& all = steps_.definitions;
  if (all.size() > first_new && result.definition == all.size() - 1 && !result.field && !all.back().named) {
    all[step.definition] = std::move(all.back());
    all.pop_back();
  } else {
    all[step.definition] = {.site = site, .op = &find_op("identity"), .arguments = {{"in", result}}};
  }
  all[step.definition].named = true;
}

Term Expansion::read_op_step(const Scope& scope, const Item& step, const Op& op, const Site& site) {
  const auto [keys, fresh] = keys_.try_emplace(&op);
  if (fresh) keys->second = with_common_keys("op", keys_of(op));
  const Item* named = step.find("decoder");
  DecoderCall decoder = named ? decoder_call(op, read_term(scope, *named)) : DecoderCall();
  std::vector<std::string> more_keys = decoder.own_keys;
  if (!more_keys.empty()) more_keys.insert(more_keys.begin(), keys->second.begin(), keys->second.end());
  check_keys(step, more_keys.empty() ? keys->second : more_keys);
  for (const std::string& key : decoder.own_keys)
    if (const Item* given = step.find(key)) decoder.arguments.keywords.emplace_back(key, read_term(scope, *given));
  Definition definition{.site = site, .op = &op};
  for (const Port& port : op.ports)
    if (const Item* given = step.find(port.name)) read_port(scope, port, *given, definition);
  for (const Param& param : op.params) {
    const Item* given = step.find(param.name);
    if (given == nullptr) continue;
    if (scope.function == nullptr || is_choice(scope, param, *given))
      set_param(definition, param, *given);
    else
      about("", *given, [&] { set_key(definition, param.name, read_term(scope, *given)); });
  }
  if (const Item* file = step.find("file"); file != nullptr && op.form == Form::constant)
    set_key(definition, "file", read_term(scope, *file));
  return finish(std::move(definition), std::move(decoder));
}

Term Expansion::read_function_step(const Scope& scope, const Item& step, const Function& function, const Site& site) {
  const auto is_input = [&](const std::string& key) { return std::ranges::count(function.inputs, key, &Item::text); };
  Arguments arguments;
  for (const Item& entry : step.items) {
    if (entry.key == "op" || entry.key == "backend" || entry.key == "island" || entry.is_null()) continue;
    if (entry.key != "in") {
      arguments.keywords.emplace_back(entry.key,
                                      is_input(entry.key) ? read_operand(scope, entry, site) : read_term(scope, entry));
    } else if (entry.is_map()) {
      for (const Item& value : entry.items)
        arguments.keywords.emplace_back(value.key, read_operand(scope, value, site));
    } else if (function.inputs.size() == 1 && is_numbers(scope, entry)) {
      arguments.positional.push_back(read_operand(scope, entry, site));
    } else {
      for (const Item& value : one_or_more(entry)) arguments.positional.push_back(read_operand(scope, value, site));
    }
  }
  return call(function, arguments, site, site.step);
}

void Expansion::read_port(const Scope& scope, const Port& port, const Item& given, Definition& step) {
  const auto connect = [&](const std::string& at, const Item& value) {
    // A file's plain steps repeat nothing, so their numbers do not count towards the limit on expansion.
    if (scope.function == nullptr && (value.is_list() || is_numbers(scope, value))) {
      step.arguments.emplace_back(at, Reference{.item = &value, .numbers = literal_tensor(value, Integers::as_f64)});
    } else if (const Term term = read_operand(scope, value, step.site); !term.is_null()) {
      step.arguments.emplace_back(at, reference_to(term, Integers::as_f64, step.site));
    }
  };
  // Where there is room for only one value, a list of numbers is that value.
  // An empty one is a value only where it can be handed on, as an `initial` is.
  const bool filled = given.is_scalar() || !given.items.empty() || port.entries == Entries::forwarded;
  if (port.max == 1 && is_numbers(scope, given) && filled) return connect(port.name, given);
  for (const Item& value : one_or_more(given)) {
    if (!value.is_map()) {
      connect(port.name, value);
      continue;
    }
    if (!port.keyed) refuse_at(value.line, "'{}' of {} takes a name or a list, not a map", port.name, step.op->name);
    for (const Item& entry : value.items) connect(port.name + "." + entry.key, entry);
  }
}

Term Expansion::read_operand(const Scope& scope, const Item& item, const Site& site) {
  return item.is_list() || is_numbers(scope, item) ? read_term(scope, item) : look_up(scope, item, site);
}

Term Expansion::read_term(const Scope& scope, const Item& item) {
  if (item.is_map()) refuse_at(item.line, "expected a number, a text or a list, and found a map");
  if (const Term* param = item.is_scalar() ? scope.param(item.text) : nullptr) return *param;
  if (item.is_scalar() || is_numeric(item)) return {.form = Term::Form::literal, .item = &item, .scope = &scope};
  std::vector<Term> entries;
  entries.reserve(item.items.size());
  for (const Item& entry : item.items) entries.push_back(read_term(scope, entry));
  return list_of(std::move(entries));
}

}
