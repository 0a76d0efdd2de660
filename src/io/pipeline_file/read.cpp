// Loads a pipeline file's models, and builds its graph from the checked steps.
#include "io/pipeline_file/read.hpp"

#include <atomic>
#include <filesystem>
#include <future>
#include <thread>

#include "core/back_edges.hpp"
#include "io/pipeline_file/models.hpp"
#include "io/pipeline_file/steps.hpp"
#include "io/pipeline_file/values.hpp"

namespace skerry::pipeline_file {
namespace {

void check_top_level(const Item& root) {
  if (root.is_null()) refuse_at(0, "it is empty; a pipeline file starts with 'skerry: {}'", format_version);
  if (!root.is_map())
    refuse_at(root.line, "a pipeline file starts with 'skerry: {}', and this holds {}; check that it is the right file",
              format_version, describe(root));
  const Item* version = root.find("skerry");
  if (version == nullptr) refuse_at(root.line, "the format's version is missing; add 'skerry: {}'", format_version);
  if (parse_number(version->text) != format_version)
    refuse_at(version->line, "this Skerry reads 'skerry: {}', not {}; correct the version, or use a newer Skerry",
              format_version, describe(*version));
  check_keys(root, std::vector<std::string>{"skerry", "inputs", "models", "steps", "outputs"});
}

Model load_entry(const ModelEntry& entry, const ModelLoader& load) {
  return about("model", *entry.item, [&] {
    ModelOptions options = entry.options;
    if (!entry.labels_path.empty())
      options.labels = about("", *entry.item->find("labels"), [&] { return load.labels(entry.labels_path); });
    return about("", *entry.item->find("path"), [&] { return load.model(entry.path, options); });
  });
}

/// Null for a model that no output needs.
std::vector<Model> load_needed(const std::vector<ModelEntry>& entries, const Steps& steps, const ModelLoader& load) {
  constexpr std::size_t most_at_once = 4;
  std::vector<bool> needed(entries.size());
  for (std::size_t i = 0; i < steps.definitions.size(); ++i)
    for (const ModelParam& use : steps.definitions[i].models)
      if (steps.needed[i]) needed[use.model] = true;

  std::vector<std::promise<Model>> loaded(entries.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < entries.size(); i = next++) {
      try {
        loaded[i].set_value(needed[i] ? load_entry(entries[i], load) : nullptr);
      } catch (...) {
        loaded[i].set_exception(std::current_exception());
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < std::min(entries.size(), most_at_once); ++i) helpers.emplace_back(work);
    work();
  }
  std::vector<Model> models;
  models.reserve(loaded.size());
  for (std::promise<Model>& model : loaded) models.push_back(model.get_future().get());
  return models;
}

class Builder {
 public:
  Builder(const Document& document, const std::vector<Model>& models, PipelineFile& file)
      : document_(document), models_(models), file_(file) {}

  void build(const Steps& steps) {
    values_.resize(steps.definitions.size());
    for (const std::size_t index : steps.order) {
      const Definition& definition = steps.definitions[index];
      if (definition.op == nullptr) {
        const Value made = about("", *definition.item, [&] { return input(definition.name, definition.type); });
        values_[index] = at_line("input", made, *definition.item);
      } else if (steps.needed[index]) {
        const Value made = about("step", *definition.item, [&] { return build(definition); });
        values_[index] = at_line("step", made, *definition.item);
      } else {
        about("step", *definition.item, [&] { check(definition); });
      }
    }
    for (std::size_t i = 0; i < values_.size(); ++i)
      if (const std::optional<Reference>& next = steps.definitions[i].back_edge; next && steps.needed[i])
        BackEdges::close(*values_[i], value(*next));
    for (std::size_t i = 0; i < values_.size() && steps.definitions[i].op == nullptr; ++i) {
      file_.graph.inputs.push_back(*values_[i]);
      if (!steps.needed[i]) file_.unused_inputs.insert(steps.definitions[i].name);
    }
    for (const Reference& output : steps.outputs) file_.graph.outputs.push_back(value(output));
  }

 private:
  Value at_line(std::string_view what, const Value& value, const Item& item) {
    FilePlace place = document_.place(item.line);
    file_.places.emplace(fmt::format("{} '{}'", what, value.name()), place.text);
    return placed(value, std::move(place));
  }

  Value value(const Reference& reference) {
    if (!reference.definition) return constant(reference.numbers);
    const Value& whole = *values_[*reference.definition];
    if (!reference.field) return whole;
    const Value part = about("", *reference.item, [&] { return whole[*reference.field]; });
    // Its name leads back to this line if the field turns out to be missing.
    return at_line("step", part.named(reference.item->text), *reference.item);
  }

  Value build(const Definition& definition) {
    std::vector<Argument> arguments;
    arguments.reserve(definition.arguments.size());
    for (const auto& [port, reference] : definition.arguments) arguments.emplace_back(port, value(reference));
    Params params = definition.params;
    for (const ModelParam& use : definition.models) params.set(use.param, models_[use.model]);
    Value made = definition.back_edge ? open_cycle(*definition.op, std::move(arguments))
                                      : step(qualified_name(*definition.op), std::move(arguments), params);
    made = made.named(definition.name);
    if (!definition.pin.empty()) made = made.on(definition.pin);
    return definition.tag.empty() ? made : made.in_island(definition.tag);
  }

  /// Checks ports and parameters without the models, which only typed inputs would make the op look at.
  static void check(const Definition& definition) {
    Params params = definition.params;
    for (const ModelParam& use : definition.models) params.set(use.param, Model(std::make_shared<ModelData>()));
    std::vector<Argument> arguments;
    arguments.reserve(definition.arguments.size());
    for (const auto& [port, reference] : definition.arguments) arguments.emplace_back(port, input("unused"));
    if (definition.back_edge || (arguments.empty() && !definition.models.empty()))
      check_params(definition.op->params, params);
    else
      step(qualified_name(*definition.op), std::move(arguments), params);
  }

  const Document& document_;
  const std::vector<Model>& models_;
  PipelineFile& file_;
  std::vector<std::optional<Value>> values_;
};

void add_files(const ModelEntry& model, std::vector<std::string>& files) {
  files.push_back(model.path);
  if (model.path.ends_with(".xml")) files.push_back(std::filesystem::path(model.path).replace_extension(".bin"));
  if (!model.labels_path.empty()) files.push_back(model.labels_path);
}

}

PipelineFile read(const std::string& path, const PipelineFileOptions& options, const ModelLoader& load) {
  const Document document(path, options.settings);
  return document.reading([&] {
    const Item& root = document.root();
    check_top_level(root);
    PipelineFile file{.files = {path}};
    std::vector<ModelEntry> entries;
    for (const Item& item : entries_of(root, "models")) {
      ModelEntry& entry = entries.emplace_back(about("model", item, [&] { return read_model(document, item); }));
      if (!options.precision.empty()) entry.options.precision = options.precision;
      file.places.emplace(fmt::format("model '{}'", entry.options.name), document.place(item.line).text);
      add_files(entry, file.files);
    }
    const Steps steps(root);
    file.models = load_needed(entries, steps, load);
    Builder(document, file.models, file).build(steps);
    std::erase(file.models, nullptr);
    return file;
  });
}

}
