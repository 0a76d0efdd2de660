#include "io/pipeline_file/library.hpp"

#include <algorithm>
#include <filesystem>

#include "io/pipeline_file/expression.hpp"
#include "io/pipeline_file/read.hpp"
#include "io/pipeline_file/values.hpp"
#include "skerry/expr.hpp"

namespace skerry::pipeline_file {
namespace {

void check_top_level(const Item& root, int no_line) {
  if (root.is_null()) refuse_at(no_line, "it is empty; a pipeline file starts with 'skerry: {}'", format_version);
  if (!root.is_map())
    refuse_at(root.line, "a pipeline file starts with 'skerry: {}', and this holds {}; check that it is the right file",
              format_version, describe(root));
  const Item* version = root.find("skerry");
  if (version == nullptr) refuse_at(root.line, "the format's version is missing; add 'skerry: {}'", format_version);
  if (parse_number(version->text) != format_version)
    refuse_at(version->line, "this Skerry reads 'skerry: {}', not {}; correct the version, or use a newer Skerry",
              format_version, describe(*version));
  check_keys(root, std::vector<std::string>{"skerry", "import", "inputs", "models", "functions", "steps", "outputs"});
}

std::string identity_of(const std::string& path) {
  std::error_code missing;
  const std::filesystem::path canonical = std::filesystem::canonical(path, missing);
  return missing ? std::filesystem::absolute(path, missing) : canonical;
}

/// A built-in op of Skerry 0.1 or a plugin's op. Newer built-in ones may be shadowed.
bool is_reserved(const std::string& name) {
  const std::vector<const Op*> ops = all_ops();
  const auto found = std::ranges::find(ops, name, &Op::name);
  return found != ops.end() && !(*found)->internal && qualified_name(**found) == name;
}

Function read_function(const Module& module, const Item& item) {
  check_keys(item, std::vector<std::string>{"in", "params", "steps", "out"});
  if (!module.is_recipe() && is_reserved(item.key)) refuse("there is an op of this name; rename the function");
  const Item* inputs = item.find("in");
  const Function function{.item = &item,
                          .module = &module,
                          .inputs = inputs ? one_or_more(*inputs) : std::span<const Item>(),
                          .params = entries_of(item, "params"),
                          .steps = entries_of(item, "steps"),
                          .out = item.find("out")};
  if (function.out == nullptr || (function.out->is_map() && function.out->items.empty()))
    refuse("it has no 'out'; name the step that it gives");
  if (function.out->is_list())
    refuse_at(function.out->line, "'out' takes one name, or several as {{NAME: STEP, ...}}, not a list");

  std::set<std::string_view> names;
  const auto claim = [&](const std::string& name, int line) {
    if (!names.insert(name).second)
      refuse_at(line, "'{:.60}' names two of its inputs, parameters and steps; rename one", name);
  };
  for (const Item& input : function.inputs) claim(read_text(input), input.line);
  for (const Item& param : function.params) {
    claim(param.key, param.line);
    if (param.is_map()) refuse_at(param.line, "a default is a number, a text, a list or null, not a map");
  }
  for (const char* key : {"op", "expr", "in", "backend", "island"})
    if (names.contains(key)) refuse("'{}' is a key of every step, so it cannot name an input or a parameter", key);
  for (const Item& step : function.steps) {
    claim(step.key, step.line);
    // The rest is checked at each call.
    if (const Item* text = step.find("op") ? nullptr : step.find("expr")) parse_expression(*text);
  }
  return function;
}

/// Maps are merged key by key, and any other value is replaced.
void overlay(Item& base, const Item& top) {
  if (!base.is_map() || !top.is_map()) {
    base = top;
    return;
  }
  base.line = top.line;
  std::map<std::string, std::size_t> places;
  for (const Item& entry : base.items) places.emplace(entry.key, places.size());
  for (const Item& entry : top.items) {
    if (const auto found = places.find(entry.key); found != places.end())
      overlay(base.items[found->second], entry);
    else
      base.items.push_back(entry);
  }
}

bool imports(const Module& module, const Module* wanted) {
  std::set<const Module*> seen;
  for (std::vector<const Module*> due{&module}; !due.empty();) {
    const Module* next = due.back();
    due.pop_back();
    if (seen.insert(next).second) due.insert(due.end(), next->imports.begin(), next->imports.end());
  }
  return seen.contains(wanted);
}

}

const Function* Module::find(const std::string& name) const {
  if (const auto own = functions.find(name); own != functions.end()) return &own->second;
  if (const auto known = found.find(name); known != found.end()) return known->second;
  const Function* first = nullptr;
  for (const Module* imported : imports) {
    const Function* function = imported->find(name);
    if (first != nullptr && function != nullptr && function != first)
      refuse("both {} and {} have a function '{}'; rename one", first->module->title, function->module->title, name);
    if (function != nullptr) first = function;
  }
  return found[name] = first;
}

Library::Library(Document& document) : document_(document) {
  read(document.root(), {.title = document.place(0).text}, identity_of(document.path()));
  for (const Item& model : document.models_from_settings()) {
    if (origin_of(model.key) != nullptr) continue;
    std::vector<std::string> known = names_of(models(), &Item::key);
    std::erase(known, model.key);
    refuse_at(model.line, "there is no '{}' among the models; {}", model.key, suggestion(model.key, known));
  }
}

const Module* Library::origin_of(const std::string& model) const {
  const auto found = origins_.find(model);
  return found == origins_.end() || found->second.module == &main() ? nullptr : found->second.module;
}

Module& Library::read(const Item& root, Module blank, const std::string& identity) {
  check_top_level(root, modules_.empty() ? 0 : root.line);
  known_[identity] = nullptr;
  Module& module = modules_.emplace_back(std::move(blank));
  if (const Item* names = root.find("import")) {
    for (const Item& name : one_or_more(*names)) {
      const Module* imported = about("", name, [&] { return &import(name); });
      if (std::ranges::count(module.imports, imported) == 0) module.imports.push_back(imported);
    }
  }
  for (const Item& item : entries_of(root, "functions")) about("function", item, [&] { add_function(module, item); });
  for (const Item& item : entries_of(root, "models")) about("model", item, [&] { add_model(module, item); });
  known_[identity] = &module;
  return module;
}

const Module& Library::import(const Item& name) {
  const std::string& text = read_text(name);
  if (is_url(text)) refuse("{} is a URL; import a file on this machine, or a recipe", describe(name));
  const bool is_recipe = text.find_first_of("./") == std::string::npos;
  const std::string path = is_recipe ? text : document_.resolve(name);
  const std::string identity = is_recipe ? text : identity_of(path);
  if (const auto found = known_.find(identity); found != known_.end()) {
    if (found->second == nullptr)
      refuse("the imports form a cycle through {}; move what the files share to a third", describe(name));
    return *found->second;
  }
  if (modules_.size() > max_imports) refuse("there are more imported files than the limit of {}", max_imports);
  if (!is_recipe) {
    files_.push_back(path);
    return read(document_.add_file(path), {.title = path}, identity);
  }
  const std::span<const Recipe> all = detail::recipes();
  const auto recipe = std::ranges::find(all, text, &Recipe::name);
  if (recipe == all.end())
    refuse("there is no recipe {}, and a file's name would hold a dot or a slash; {}", describe(name),
           suggestion(text, names_of(all, &Recipe::name)));
  const std::string title = fmt::format("recipe {}", text);
  return read(document_.add_text(title, recipe->text), {.title = title, .recipe = text}, identity);
}

void Library::add_function(Module& module, const Item& item) {
  if (++function_count_ > max_functions) refuse("there are more functions than the limit of {}", max_functions);
  module.functions.emplace(item.key, read_function(module, item));
  function_names_.insert(item.key);
}

void Library::add_model(const Module& module, const Item& item) {
  const auto [origin, fresh] = origins_.try_emplace(item.key, Origin{&module, models_.items.size()});
  if (fresh) return models_.items.push_back(item);
  Item& earlier = models_.items[origin->second.place];
  const Module& other = *origin->second.module;
  // Two models that only happen to share a name must not be taken for one.
  const Item* path = item.find("path");
  const bool two_files = path != nullptr && path->line > 0 && earlier.find("path") != nullptr && !other.is_recipe();
  if (two_files || !imports(module, &other))
    refuse("{} has a model of this name too; rename one of the two", other.title);
  overlay(earlier, item);
}

}
