#include "io/pipeline_file/models.hpp"

#include <algorithm>

#include "core/model_input.hpp"
#include "io/pipeline_file/types.hpp"
#include "io/pipeline_file/values.hpp"
#include "skerry/op.hpp"

namespace skerry::pipeline_file {
namespace {

/// In the order of `RequestMode`.
const std::vector<std::string> modes{"auto", "sync", "async"};

const std::vector<Param> plain_keys{
    {.name = "path", .kind = ParamKind::text},
    {.name = "name", .kind = ParamKind::text},
    {.name = "engine", .kind = ParamKind::text},
    {.name = "device", .kind = ParamKind::text},
    {.name = "mode", .kind = ParamKind::text, .choices = modes},
    {.name = "requests", .kind = ParamKind::integer, .min = 0, .max = 1 << 16},
    {.name = "batch", .kind = ParamKind::integer, .min = 0, .max = 1 << 16},
    {.name = "precision", .kind = ParamKind::text, .choices = {"f32", "auto"}},
};

Params read_plain_keys(const Item& item) {
  std::vector<std::string> known = names_of(plain_keys, &Param::name);
  known.insert(known.end(), {"config", "labels", "input", "inputs", "reshape"});
  check_keys(item, known);
  Params params;
  for (const Param& key : plain_keys)
    if (const Item* given = item.find(key.name)) params.set(key.name, read_param(*given, key));
  return params;
}

Params read_preprocessing(const Item& item) { return read_params(item, model_input_params()); }

}

ModelEntry read_model(const Document& document, const Item& item) {
  const Params keys = read_plain_keys(item);
  ModelEntry model{.item = &item, .path = keys.has("path") ? document.resolve(*item.find("path")) : ""};
  ModelOptions& options = model.options;
  options.name = keys.has("name") ? keys.text("name") : item.key;
  if (keys.has("engine")) options.engine = keys.text("engine");
  if (keys.has("device")) options.device = keys.text("device");
  if (keys.has("mode")) options.mode = choice<RequestMode>(modes, keys.text("mode"));
  if (keys.has("requests")) options.requests = keys.integer("requests");
  if (keys.has("batch")) options.batch = keys.integer("batch");
  if (keys.has("precision")) options.precision = keys.text("precision");

  for (const Item& entry : entries_of(item, "config")) options.config[entry.key] = read_text(entry);
  if (const Item* input = item.find("input")) options.input = read_preprocessing(*input);
  for (const Item& entry : entries_of(item, "inputs")) options.inputs[entry.key] = read_preprocessing(entry);
  for (const Item& entry : entries_of(item, "reshape")) options.reshape[entry.key] = read_shape(entry);
  if (const Item* labels = item.find("labels")) {
    if (!labels->is_list()) model.labels_path = document.resolve(*labels);
    for (const Item& label : labels->items) options.labels.push_back(read_text(label));
  }
  return model;
}

void refuse_missing_path(const ModelEntry& model, const Module* origin) {
  if (origin == nullptr) refuse("it has no 'path'; give the model's file, or hf://OWNER/REPO/FILE");
  refuse("it has no 'path'; put `{}: {{path: FILE}}` under 'models' in your own file{}", model.item->key,
         origin->recipe.empty() ? "" : fmt::format(", with the file that `skerry recipes {}` names", origin->recipe));
}

Item write_model(const ModelOptions& options, const std::string& name, const std::string& path) {
  const ModelOptions defaults{.name = name};
  Item item = write_params({{"path", path}});
  const auto write = [&](const char* key, auto ModelOptions::* member) {
    if (options.*member != defaults.*member) item.add(key, write_param(options.*member));
  };
  write("name", &ModelOptions::name);
  write("engine", &ModelOptions::engine);
  write("device", &ModelOptions::device);
  if (options.mode != defaults.mode) item.add("mode", write_text(modes[static_cast<std::size_t>(options.mode)]));
  write("requests", &ModelOptions::requests);
  write("batch", &ModelOptions::batch);
  write("precision", &ModelOptions::precision);
  if (options.input != defaults.input) item.add("input", write_params(options.input));

  const auto write_map = [&](const char* key, const auto& entries, const auto& write_value) {
    Item map = Item::map();
    for (const auto& [entry, value] : entries) map.add(entry, write_value(value));
    if (!entries.empty()) item.add(key, std::move(map));
  };
  write_map("inputs", options.inputs, write_params);
  write_map("reshape", options.reshape, write_shape);
  write_map("config", options.config, write_text);
  write("labels", &ModelOptions::labels);
  return item;
}

}
