// Calls of ops and functions, in a step or in an expression.
#include <algorithm>

#include "io/pipeline_file/expansion.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

const Port* find_port(const Op& op, std::string_view name) {
  const auto found = std::ranges::find(op.ports, name, &Port::name);
  return found == op.ports.end() ? nullptr : &*found;
}

/// As in NumPy's concat([a, b]).
bool is_several(const Op& op, const Port& port, const Term& given) {
  if (given.form == Term::Form::list) return port.max > 1;
  return op.promotes && port.max == Port::many && given.is_numeric() && !given.item->items.empty();
}

/// How many of the arguments without a key are values for `in`. The others fill keys.
std::size_t count_values(const Op& op, const Port* in, std::span<const Term> positional) {
  if (in == nullptr || positional.empty()) return 0;
  // As in stack([a, b], 1).
  if (in->max == Port::many && is_several(op, *in, positional[0]) && positional.size() == 2 &&
      positional[1].is_numeric() && integer_of(*positional[1].item))
    return 1;
  // As in clip(x, None, 1), where the bounds could be values too.
  const bool gaps = std::ranges::any_of(positional, &Term::is_null) && in->min > 0;
  return std::min<std::size_t>(positional.size(), gaps ? in->min : in->max);
}

}

std::vector<std::string> keys_of(const Op& op) {
  std::vector<std::string> keys = names_of(op.ports, &Port::name);
  for (const Param& param : op.params) keys.push_back(param.name);
  if (op.form == Form::constant) keys.emplace_back("file");
  return keys;
}

void Expansion::set_key(Definition& definition, const std::string& key, const Term& given) {
  const Op& op = *definition.op;
  if (given.is_null()) return;
  if (const Port* port = find_port(op, key)) {
    const Integers integers = op.promotes ? Integers::as_i64 : Integers::as_f64;
    const auto connect = [&](const Term& value) {
      definition.arguments.emplace_back(key, reference_to(value, integers, definition.site));
    };
    if (!is_several(op, *port, given)) return connect(given);
    if (given.entries != nullptr) std::ranges::for_each(*given.entries, connect);
    if (given.item != nullptr)
      for (const Item& entry : given.item->items) connect({.form = Term::Form::literal, .item = &entry});
    return;
  }
  const auto param = std::ranges::find(op.params, key, &Param::name);
  if (param == op.params.end() && (key != "file" || op.form != Form::constant))
    refuse("{} has no key '{:.60}'; {}", op.name, key,
           key == "keepdims" ? "put the axis back with an index, as in [:, None]" : suggestion(key, keys_of(op)));
  Item item = about("key", Item{.key = key}, [&] { return item_of(given); });
  item.key = key;
  if (param == op.params.end())
    definition.array_path = document_.resolve(item);
  else
    set_param(definition, *param, item);
}

Term Expansion::call(const Op& op, Arguments arguments, const Site& site) {
  Definition definition{.site = site, .op = &op};
  // Positions fill `in`, then the other ports that must be given, and then the parameters.
  const Port* in = find_port(op, "in");
  std::vector<std::string> next_keys;
  for (const Port& port : op.ports)
    if (&port != in && port.min > 0) next_keys.push_back(port.name);
  for (const Param& param : op.params) next_keys.push_back(param.name);
  const std::size_t values = count_values(op, in, arguments.positional);
  if (arguments.positional.size() > values + next_keys.size())
    refuse("{} is given {} arguments, and takes {} at most", op.name, arguments.positional.size(),
           values + next_keys.size());
  for (std::size_t i = 0; i < arguments.positional.size(); ++i) {
    const Term& given = arguments.positional[i];
    if (i >= values)
      arguments.keywords.emplace_back(next_keys[i - values], given);
    else if (values == 1)
      set_key(definition, "in", given);
    else
      definition.arguments.emplace_back("in",
                                        reference_to(given, op.promotes ? Integers::as_i64 : Integers::as_f64, site));
  }

  const std::vector<std::string> keys = keys_of(op);
  std::set<std::string> seen;
  const auto named = std::ranges::find(arguments.keywords, "decoder", &std::pair<std::string, Term>::first);
  DecoderCall decoder = named == arguments.keywords.end() ? DecoderCall() : decoder_call(op, named->second);
  for (const auto& [written, given] : arguments.keywords) {
    const std::string key = written == "if_" ? "if" : written;
    if (!seen.insert(key).second) refuse("'{}' is given twice; remove one", key);
    // Values have keys as in record(boxes=a, points=b), and infer(left_eye=a, model=net).
    if (std::ranges::count(decoder.own_keys, key) > 0)
      decoder.arguments.keywords.emplace_back(key, given);
    else if (in != nullptr && in->keyed && std::ranges::count(keys, key) == 0 && (given.is_step() || op.params.empty()))
      definition.arguments.emplace_back("in." + key, reference_to(given, Integers::as_f64, site));
    else
      set_key(definition, key, given);
  }
  return finish(std::move(definition), std::move(decoder));
}

Term Expansion::finish(Definition definition, DecoderCall decoder) {
  if (!definition.array_path.empty() && definition.params.has("value"))
    refuse("it has both a 'value' and a 'file'; remove one");
  return decoder.function ? detect_with(std::move(decoder), definition) : add(std::move(definition));
}

Term Expansion::call(const Function& function, const Arguments& arguments, const Site& site, const std::string& name) {
  int depth = 0;
  for (const Scope* outer = reading_; outer != nullptr; outer = outer->caller, ++depth)
    if (outer->function == &function)
      refuse("the function '{}' calls itself, which would never end; for the last frame's value, use `previous`",
             function.name());
  if (depth > max_call_depth) refuse("calls of functions are nested deeper than the limit of {}", max_call_depth);
  // A scope takes as much memory as a few dozen values.
  charge(16 + (4 * (function.inputs.size() + function.params.size())) +
         ((name.size() + site.pin.size() + site.tag.size()) / bytes_per_value));
  Scope& scope = scopes_.emplace_back(Scope{.module = function.module,
                                            .function = &function,
                                            .caller = reading_,
                                            .prefix = name + "/",
                                            .pin = site.pin,
                                            .tag = site.tag});
  bind(scope, arguments, site);
  for (const Item& step : function.steps) pending_.push_back({&scope, &step, declare(scope, step.key, step)});

  const Item& out = *function.out;
  charge(out);
  if (!out.is_map()) return look_up(scope, out, site);
  std::vector<std::pair<std::string, Reference>> fields;
  fields.reserve(out.items.size());
  for (const Item& field : out.items)
    fields.emplace_back("in." + field.key, reference_to(look_up(scope, field, site), Integers::as_f64, site));
  return add(site, "record", std::move(fields));
}

void Expansion::bind(Scope& scope, const Arguments& arguments, const Site& site) {
  const Function& function = *scope.function;
  std::vector<std::string> names = names_of(function.inputs, &Item::text);
  for (const Item& input : function.inputs) scope.bound.emplace(input.text, scope.bound.size());
  for (const Item& param : function.params) {
    scope.bound.emplace(param.key, scope.bound.size());
    names.push_back(param.key);
  }
  if (arguments.positional.size() > function.inputs.size())
    refuse("the function '{}' has {} `in` values, and is given {}; give its parameters by name", function.name(),
           function.inputs.size(), arguments.positional.size());
  std::vector<std::optional<Term>> given(arguments.positional.begin(), arguments.positional.end());
  given.resize(names.size());
  for (const auto& [key, term] : arguments.keywords) {
    const auto found = scope.bound.find(key);
    if (found == scope.bound.end())
      refuse("the function '{}' has no key '{:.60}'; {}", function.name(), key, suggestion(key, names));
    if (given[found->second]) refuse("'{}' is given twice; remove one", key);
    given[found->second] = term;
  }

  // A default's words name models and functions, but none of the function's own values.
  const Scope& file_level = scopes_.emplace_back(Scope{.module = function.module});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i >= function.inputs.size()) {
      const bool left_out = !given[i] || given[i]->is_null();
      scope.terms.push_back(left_out ? read_term(file_level, function.params[i - function.inputs.size()]) : *given[i]);
    } else if (!given[i]) {
      refuse("the function '{}' is given nothing for its `in` '{}'; give it a value", function.name(), names[i]);
    } else if (given[i]->is_numeric() || given[i]->is_null()) {
      scope.terms.push_back(*given[i]);
    } else {
      const Reference value = reference_to(*given[i], Integers::as_i64, site);
      // Without a name it would pass for a part of the function's step that reads it.
      if (value.definition) steps_.definitions[*value.definition].named = true;
      scope.terms.push_back({.reference = value});
    }
  }
}

}
