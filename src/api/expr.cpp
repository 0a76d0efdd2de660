// A program's expression is read as a pipeline file of one step, whose inputs are the program's values.
#include "skerry/expr.hpp"

#include <cmath>

#include "io/pipeline_file/build.hpp"
#include "io/pipeline_file/literals.hpp"
#include "io/pipeline_file/values.hpp"
#include "skerry/model.hpp"

namespace skerry {
namespace {

using pipeline_file::Item;

/// A constant of a few plain numbers is taken as if the text held them, so that it can be a key or bound a slice.
std::optional<Item> as_literal(const Value& value) {
  constexpr std::int64_t most = 64;
  const Type& type = value.type();
  if (!value.node().is(Form::constant) || (type.dtype() != DType::i64 && type.dtype() != DType::f64))
    return std::nullopt;
  const Tensor& numbers = value.node().operation.params.tensor("value");
  const auto is_exact = [](double number) { return std::abs(number) < 0x1p53; };
  if (numbers.elements() == 0 || numbers.elements() > most || !std::ranges::all_of(numbers.numbers(), is_exact))
    return std::nullopt;
  Item item = pipeline_file::write_tensor(numbers);
  if (type.dtype() == DType::f64) pipeline_file::mark_as_floats(item);
  return item;
}

}

Value detail::expr(const std::string& text, const std::map<std::string, Value>& values, const ExprOptions& options) {
  const auto quoted = [](const std::string& words) { return Item{.quoted = true, .text = words}; };
  const auto map_of = [](const char* key, Item value) {
    Item map = Item::map();
    map.add(key, std::move(value));
    return map;
  };
  pipeline_file::Given given{.models = options.models};
  Item inputs = Item::list();
  Item literals = Item::map();
  for (const auto& [name, value] : values) {
    if (std::optional<Item> numbers = as_literal(value)) {
      literals.add(name, std::move(*numbers));
      continue;
    }
    inputs.items.push_back(quoted(name));
    given.inputs.push_back(value);
  }
  Item imports = Item::list();
  for (const std::string& name : options.imports) imports.items.push_back(quoted(name));
  Item models = Item::map();
  for (const auto& [name, path] : options.paths) models.add(name, map_of("path", quoted(path)));
  std::vector<Item> imported = models.items;
  for (const auto& [name, model] : options.models) {
    if (!model || options.paths.contains(name)) refuse("give the model '{}' either a path or a loaded model", name);
    models.add(name, Item::map());
  }

  Item root = map_of("skerry", Item::plain(std::to_string(pipeline_file::format_version)));
  root.add("import", std::move(imports));
  root.add("inputs", std::move(inputs));
  root.add("models", std::move(models));
  Item step = map_of("expr", quoted(text));
  step.add("in", std::move(literals));
  root.add("steps", map_of("", std::move(step)));
  root.add("outputs", quoted(""));
  pipeline_file::Document document(std::move(root), std::move(imported));
  return pipeline_file::build(document, "", {.model = load_model, .labels = read_labels}, given).graph.outputs[0];
}

}
