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

const Item* find_entry(std::span<const Item> entries, std::string_view key) {
  const auto found = std::ranges::find(entries, key, &Item::key);
  return found == entries.end() ? nullptr : &*found;
}

/// The part of a step of `detect` that another op has keys for.
Definition part_of(const Definition& detect, std::string_view op) {
  Definition part{.site = detect.site, .op = &find_op(op), .models = detect.models};
  for (const Param& param : part.op->params) part.params.set(param.name, detect.params[param.name]);
  return part;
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
    // As in NumPy's concat([a, b]).
    const bool several = given.form == Term::Form::list && port->max > 1;
    for (const Term& value : several ? std::span<const Term>(*given.entries) : std::span<const Term>(&given, 1))
      definition.arguments.emplace_back(key, reference_to(value, integers, definition.site));
    return;
  }
  const auto param = std::ranges::find(op.params, key, &Param::name);
  if (param == op.params.end() && (key != "file" || op.form != Form::constant))
    refuse("{} has no key '{:.60}'; {}", op.name, key, suggestion(key, keys_of(op)));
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
  const std::size_t values = std::min<std::size_t>(arguments.positional.size(), in ? in->max : 0);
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
  const Term* decoder = nullptr;
  for (const auto& [written, given] : arguments.keywords) {
    const std::string key = written == "if_" ? "if" : written;
    if (!seen.insert(key).second) refuse("'{}' is given twice; remove one", key);
    if (key == "decoder") decoder = &given;
    // As in record(boxes=a, points=b), and infer(left_eye=a, model=net).
    if (in != nullptr && in->keyed && std::ranges::count(keys, key) == 0 && (given.is_step() || op.params.empty()))
      definition.arguments.emplace_back("in." + key, reference_to(given, Integers::as_f64, site));
    else
      set_key(definition, key, given);
  }
  return finish(std::move(definition), decoder);
}

Term Expansion::finish(Definition definition, const Term* decoder) {
  if (!definition.array_path.empty() && definition.params.has("value"))
    refuse("it has both a 'value' and a 'file'; remove one");
  if (decoder != nullptr && decoder->scope != nullptr && library_.has_function(decoder->item->text) &&
      definition.op == &find_op("detect"))
    if (const Function* function = decoder->scope->module->find(decoder->item->text))
      return detect_with(*function, definition);
  return add(std::move(definition));
}

/// A decoder is offered what one in C++ is: the `size` of the model's input, and the lowest `score` that is kept.
Term Expansion::detect_with(const Function& decoder, const Definition& detect) {
  if (detect.models.empty()) refuse("'model' is missing; name one of those under 'models'");
  if (decoder.inputs.size() != 1)
    refuse("a decoder has one `in`, for the model's outputs, and the function '{}' has {}", decoder.name(),
           decoder.inputs.size());
  Definition run = part_of(detect, "skerry:run_detector");
  run.arguments = detect.arguments;
  Arguments offered{.positional = {add(std::move(run))}};

  Definition boxes = part_of(detect, "skerry:to_boxes");
  if (const Item* iou = find_entry(decoder.params, "iou"); iou != nullptr && !boxes.params.has("iou"))
    set_param(boxes, *std::ranges::find(boxes.op->params, "iou", &Param::name), *iou);
  for (const Param& param : boxes.op->params) {
    const ParamValue& value = boxes.params.has(param.name) ? boxes.params[param.name] : param.fallback;
    if ((param.name == "score" || param.name == "iou") && value.given() && find_entry(decoder.params, param.name))
      offered.keywords.emplace_back(param.name, literal(write_param(value)));
  }
  if (find_entry(decoder.params, "size") != nullptr) {
    steps_.depends_on_models = true;
    const Model model = loaded_.empty() ? nullptr : loaded_[detect.models[0].model];
    // Until the model is loaded, any size will do.
    const ParamValue size =
        model ? primitive(step("skerry:input_size", {}, {{"model", model}})).node().operation.params["value"]
              : ParamValue(Size{640, 640});
    offered.keywords.emplace_back("size", literal(write_param(size)));
  }
  const Term candidates = call(decoder, offered, detect.site, detect.site.step);
  boxes.arguments.emplace_back("in", reference_to(candidates, Integers::as_f64, detect.site));
  return add(std::move(boxes));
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
         ((name.size() + site.pin.size() + site.tag.size()) / 64));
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
