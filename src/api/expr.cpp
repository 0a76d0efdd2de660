// A program's expression is read as a pipeline file of one step, whose inputs are the program's values.
#include "skerry/expr.hpp"

#include "io/pipeline_file/build.hpp"
#include "skerry/model.hpp"

namespace skerry {

Value detail::expr(const std::string& text, const std::map<std::string, Value>& values, const ExprOptions& options) {
  using pipeline_file::Item;
  const auto quoted = [](const std::string& words) { return Item{.quoted = true, .text = words}; };
  const auto map_of = [](const char* key, Item value) {
    Item map = Item::map();
    map.add(key, std::move(value));
    return map;
  };
  pipeline_file::Given given{.models = options.models};
  Item inputs = Item::list();
  for (const auto& [name, value] : values) {
    inputs.items.push_back(quoted(name));
    given.inputs.push_back(value);
  }
  Item imports = Item::list();
  for (const std::string& name : options.imports) imports.items.push_back(quoted(name));
  Item models = Item::map();
  for (const auto& [name, path] : options.paths) models.add(name, map_of("path", quoted(path)));
  for (const auto& [name, model] : options.models) {
    if (!model || options.paths.contains(name)) refuse("give the model '{}' either a path or a loaded model", name);
    models.add(name, Item::map());
  }

  Item root = map_of("skerry", Item::plain(std::to_string(pipeline_file::format_version)));
  root.add("import", std::move(imports));
  root.add("inputs", std::move(inputs));
  root.add("models", std::move(models));
  root.add("steps", map_of("", map_of("expr", quoted(text))));
  root.add("outputs", quoted(""));
  pipeline_file::Document document(std::move(root));
  return pipeline_file::build(document, "", {.model = load_model, .labels = read_labels}, given).graph.outputs[0];
}

}
