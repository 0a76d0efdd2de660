#include "io/pipeline_file/expansion.hpp"

#include <algorithm>

#include "io/pipeline_file/numpy_names.hpp"
#include "io/pipeline_file/types.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

std::vector<std::string> names_in(const Scope& scope) {
  std::vector<std::pair<std::size_t, std::string_view>> ordered;
  for (const auto& [name, place] : scope.bound) ordered.emplace_back(place, name);
  for (const auto& [name, definition] : scope.steps) ordered.emplace_back(scope.bound.size() + definition, name);
  std::ranges::sort(ordered);
  return names_of(ordered, &std::pair<std::size_t, std::string_view>::second);
}

/// What its texts count towards the limit on expansion, since each op of an expression has a copy of them.
std::size_t text_weight(const Definition& definition) {
  std::size_t bytes = definition.site.pin.size() + definition.site.tag.size();
  for (const auto& [port, reference] : definition.arguments) bytes += reference.field.value_or("").size();
  for (const auto& [name, value] : definition.params)
    if (const auto* text = std::get_if<std::string>(&value.variant())) bytes += text->size();
  return bytes / bytes_per_value;
}

/// The cure for a name that the scope lacks.
std::string advice(const Scope& scope, const std::string& name) {
  for (const Scope* outer = scope.caller; outer != nullptr; outer = outer->caller)
    if (outer->steps.contains(name)) return "a function sees only its own names, so add it to its `in`";
  if (name.find_first_of("*+([") != std::string::npos) return "make the expression a step, as {expr: \"...\"}";
  const std::vector<std::string> known = names_in(scope);
  for (const std::string& other : known)
    if (other.starts_with(name + "-") || other.starts_with(name + " "))
      return fmt::format("to use '{0}' in an expression, give it a name there with `in: {{x: {0}}}`", other);
  return suggestion(name.substr(0, std::min(name.find('.'), max_name_bytes)), known);
}

/// A plugin's op must not change what a recipe means.
const Op& find_built_in(const std::string& name) try { return find_op("skerry:" + name); } catch (const UsageError&) {
  return find_op(name);
}

}

bool Term::is_step() const {
  if (form != Form::word && form != Form::literal) return form == Form::value;
  return scope != nullptr && (scope->steps.contains(item->text) || scope->bound.contains(item->text));
}

const Term* Scope::param(std::string_view name) const {
  const auto found = bound.find(name);
  return found == bound.end() || found->second < function->inputs.size() ? nullptr : &terms[found->second];
}

Expansion::Expansion(const Document& document, const Library& library, std::span<const Model> loaded, Steps& steps)
    : document_(document), library_(library), loaded_(loaded), steps_(steps) {
  for (const Item& model : library.models()) models_.emplace(model.key, models_.size());
}

void Expansion::run() {
  const Item& root = document_.root();
  Scope& scope = scopes_.emplace_back(Scope{.module = &library_.main()});
  if (const Item* inputs = root.find("inputs")) declare_inputs(scope, *inputs);
  for (const Item& step : entries_of(root, "steps"))
    pending_.push_back({&scope, &step, declare(scope, step.key, step)});
  for (; !pending_.empty(); pending_.pop_front()) {
    reading_ = pending_.front().scope;
    read(pending_.front());
  }

  const Item* wanted = root.find("outputs");
  if (wanted == nullptr || (wanted->is_list() && wanted->items.empty()))
    refuse_at(wanted ? wanted->line : 0, "there are no outputs; add 'outputs: [NAME, ...]' with names of steps");
  for (const Item& name : one_or_more(*wanted))
    steps_.outputs.push_back(about("key", *wanted, [&] { return look_up(scope, name, {}).reference; }));
}

std::size_t Expansion::declare(Scope& scope, const std::string& name, const Item& item) {
  const std::size_t bytes = scope.prefix.size() + name.size();
  if ((name.empty() && !document_.path().empty()) || bytes > max_name_bytes)
    refuse_at(item.line, "a name must have 1 to {} bytes, and this has {}{}", max_name_bytes, name.empty() ? 0 : bytes,
              scope.function ? " with those of its callers" : "");
  if (!scope.steps.emplace(name, steps_.definitions.size()).second)
    refuse_at(item.line, "there is already an input called '{}'; rename one of the two", name);
  const Site site{.step = scope.prefix + name, .position = {item.line}, .pin = scope.pin, .tag = scope.tag};
  return *add({.site = site, .named = true}).reference.definition;
}

void Expansion::declare_inputs(Scope& scope, const Item& inputs) {
  if (!inputs.is_map()) {
    for (const Item& name : one_or_more(inputs))
      declare(scope, about("key", inputs, [&]() -> auto& { return read_text(name); }), name);
    return;
  }
  for (const Item& entry : inputs.items) {
    const std::size_t index = declare(scope, entry.key, entry);
    steps_.definitions[index].type = about("input", entry, [&] { return read_type(entry); });
  }
}

Term Expansion::add(Definition definition) {
  if (steps_.definitions.size() == max_steps)
    refuse_at(definition.site.position.line, "there are more steps than the limit of {}{}; split the pipeline",
              max_steps, reading_ ? ", counting those of expressions, and of functions at each call" : "");
  charge(text_weight(definition));
  steps_.definitions.push_back(std::move(definition));
  return {.reference = {.definition = steps_.definitions.size() - 1}};
}

Term Expansion::add(const Site& site, std::string_view op, std::vector<std::pair<std::string, Reference>> arguments,
                    Params params) {
  return add({.site = site, .op = &find_op(op), .arguments = std::move(arguments), .params = std::move(params)});
}

Term Expansion::literal(Item item, const Scope* scope) {
  charge(item);
  return {.form = Term::Form::literal, .item = &steps_.literals.emplace_back(std::move(item)), .scope = scope};
}

Term Expansion::list_of(std::vector<Term> entries) {
  charge(2 * entries.size());
  int depth = 1;
  for (const Term& entry : entries) depth = std::max(depth, entry.depth + 1);
  if (depth > max_nesting) refuse("lists are nested deeper than the limit of {}", max_nesting);
  Term list{.form = Term::Form::list, .entries = &lists_.emplace_back(std::move(entries))};
  if (std::ranges::all_of(*list.entries, &Term::is_numeric)) {
    list = literal(item_of(list));
    lists_.pop_back();
  }
  list.depth = depth;
  return list;
}

void Expansion::charge(std::size_t values) {
  charged_ += values;
  if (charged_ > max_values)
    refuse("expressions and functions expand to more values than the limit of {}; make large lists steps", max_values);
}

void Expansion::charge(const Item& item) { charge(weight_of(item)); }

Term Expansion::look_up(const Scope& scope, const Item& name, const Site& site) {
  const std::string& text = read_text(name);
  const auto step = find_name(scope.steps, text);
  const auto bound = find_name(scope.bound, text);
  if (step == scope.steps.end() && bound == scope.bound.end()) {
    refuse_at(name.line, "there is no step or input {}{}; {}", describe(name),
              scope.function ? fmt::format(" in the function '{}'", scope.function->name()) : "", advice(scope, text));
  }
  const bool is_step = step != scope.steps.end() && (bound == scope.bound.end() || step->first > bound->first);
  const std::size_t length = (is_step ? step : bound)->first.size();
  Term whole = is_step ? Term{.reference = {.item = &name, .definition = step->second}} : scope.terms[bound->second];
  if (length == text.size()) return whole;
  if (!is_step)
    return add(site, "field", {{"in", reference_to(whole, Integers::as_f64, site)}},
               {{"name", text.substr(length + 1)}});
  whole.reference.field = text.substr(length + 1);
  return whole;
}

Reference Expansion::reference_to(const Term& term, Integers integers, const Site& site) {
  if (term.form == Term::Form::value) return term.reference;
  if (term.is_null()) refuse("None, or a parameter that was left out, is no value to compute with");
  if (term.item != nullptr) charge(*term.item);
  if (term.is_numeric()) return {.item = term.item, .numbers = literal_tensor(*term.item, integers)};
  if (term.form == Term::Form::list) {
    charge(term.entries->size());
    std::vector<std::pair<std::string, Reference>> parts;
    for (const Term& entry : *term.entries) parts.emplace_back("in", reference_to(entry, Integers::as_i64, site));
    return add(site, "skerry:stack", std::move(parts)).reference;
  }
  if (term.form == Term::Form::string)
    refuse("the text {} is no value to compute with; name a step", describe(*term.item));
  try {
    // A parameter's text names one of the caller's steps.
    return reference_to(look_up(*term.scope, *term.item, site), integers, site);
  } catch (ParseError& error) {
    if (term.form == Term::Form::word) error.position = term.position;
    throw;
  }
}

Item Expansion::item_of(const Term& term) {
  if (term.form == Term::Form::value)
    refuse("it must be known when the file is read, so it cannot be a step; give a number, a text or a list");
  if (term.form != Term::Form::list) {
    charge(*term.item);
    return *term.item;
  }
  Item list = Item::list();
  charge(1);
  for (const Term& entry : *term.entries) list.items.push_back(item_of(entry));
  return list;
}

Callee Expansion::find_callee(const Scope& scope, const std::string& name) const {
  const Function* function = library_.has_function(name) ? scope.module->find(name) : nullptr;
  // Inside a function that shadows an op, its own name is that op.
  if (function != nullptr && function != scope.function) return {.function = function};
  const Op* op = nullptr;
  try {
    op = scope.module->is_recipe() ? &find_built_in(name) : &find_op(name);
  } catch (const UsageError&) {
    if (function != nullptr) return {.function = function};
    if (const Term* param = scope.param(name); param != nullptr && param->scope != nullptr && param->item->is_scalar())
      return find_callee(*param->scope, param->item->text);
    if (const std::string_view spelling = in_place_of(name); !spelling.empty())
      refuse("there is no op '{}'; write {}", name, spelling);
    if (library_.function_names().empty()) throw;
    std::vector<std::string> known(library_.function_names().begin(), library_.function_names().end());
    if (library_.has_function(name)) refuse("the function '{}' is in a file that this one does not import", name);
    for (const Op* each : all_ops())
      if (!each->internal) known.push_back(each->name);
    refuse("there is no op or function '{}'; {}", name, suggestion(name, known));
  }
  if (op->internal) refuse("the op '{}' is for Skerry's own use; take one of those that `skerry ops` lists", op->name);
  return {.op = op};
}

void Expansion::set_param(Definition& definition, const Param& param, const Item& given) const {
  if (given.is_null()) return;
  if (param.kind == ParamKind::model)
    definition.models.push_back({param.name, find_model(given)});
  else
    definition.params.set(param.name, read_param(given, param));
}

std::size_t Expansion::find_model(const Item& name) const {
  const auto found = models_.find(read_text(name));
  if (found != models_.end()) return found->second;
  std::vector<std::string> known = names_of(models_, &NameIndex::value_type::first);
  std::ranges::sort(known);
  refuse_at(name.line, "there is no model {}; {}", describe(name),
            known.empty() ? "add it under 'models', with its path" : suggestion(name.text, known));
}

}
