#include "io/pipeline_file/build.hpp"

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

Model load_entry(const ModelEntry& entry, const Library& library, const FileAccess& access) {
  return about("model", *entry.item, [&] {
    if (entry.path.empty()) refuse_missing_path(entry, library.origin_of(entry.item->key));
    ModelOptions options = entry.options;
    if (!entry.labels_path.empty())
      options.labels = about("", *entry.item->find("labels"), [&] { return access.labels(entry.labels_path); });
    return about("", *entry.item->find("path"), [&] { return access.model(entry.path, options); });
  });
}

/// Null for a model that no output needs.
std::vector<Model> load_needed(const std::vector<ModelEntry>& entries, const Steps& steps,
                               const std::function<Model(const ModelEntry&)>& load) {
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
        loaded[i].set_value(needed[i] ? load(entries[i]) : nullptr);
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
  Builder(const Document& document, const FileAccess& access, PipelineFile& file)
      : document_(document), access_(access), file_(file) {}

  void build(const Steps& steps, std::span<const Value> given_inputs) {
    values_.resize(steps.definitions.size());
    for (const std::size_t index : steps.order) {
      const Definition& definition = steps.definitions[index];
      const Site& site = definition.site;
      if (index < given_inputs.size()) {
        values_[index] = given_inputs[index];
      } else if (definition.op == nullptr) {
        const Value made = about(Site{.position = site.position}, [&] { return input(site.step, definition.type); });
        values_[index] = at_site("input", made, site);
      } else if (steps.needed[index]) {
        values_[index] = at_site("step", about(site, [&] { return build(definition); }), site);
      } else {
        about(site, [&] { check(definition); });
      }
    }
    for (std::size_t i = 0; i < values_.size(); ++i)
      if (const std::optional<Reference>& next = steps.definitions[i].back_edge; next && steps.needed[i])
        BackEdges::close(*values_[i], value(*next));
    for (std::size_t i = 0; i < values_.size() && steps.definitions[i].op == nullptr; ++i) {
      file_.graph.inputs.push_back(*values_[i]);
      if (!steps.needed[i]) file_.unused_inputs.insert(steps.definitions[i].site.step);
    }
    for (const Reference& output : steps.outputs) file_.graph.outputs.push_back(value(output));
  }

 private:
  Value at_site(std::string_view what, const Value& value, const Site& site) {
    FilePlace place = document_.place(site.position.line);
    place.column = site.position.column;
    place.detail = site.detail;
    if (!value.name().empty()) file_.places.emplace(fmt::format("{} '{}'", what, value.name()), place.text);
    return placed(value, std::move(place));
  }

  Value value(const Reference& reference) {
    if (!reference.definition) return constant(reference.numbers);
    const Value& whole = *values_[*reference.definition];
    if (!reference.field) return whole;
    const Value part = about("", *reference.item, [&] { return whole[*reference.field]; });
    // Its name leads back to this line if the field turns out to be missing.
    return at_site("step", part.named(whole.name() + "." + *reference.field), {.position = {reference.item->line}});
  }

  Value array_constant(const Definition& definition) {
    const std::string& path = definition.array_path;
    auto array = arrays_.find(path);
    if (array == arrays_.end()) {
      try {
        array = arrays_.emplace(path, access_.array(path)).first;
      } catch (const Error& error) {
        refuse("cannot read {}: {}", path, error.what());
      }
      file_.files.push_back(path);
    }
    Params params = definition.params;
    if (params == Params()) return constant(array->second);
    if (!params.has("dtype")) params.set("dtype", array->second.dtype());
    return step("constant", {}, params.set("value", array->second));
  }

  Value apply_op(const Definition& definition) {
    if (!definition.array_path.empty()) return array_constant(definition);
    std::vector<Argument> arguments;
    arguments.reserve(definition.arguments.size());
    for (const auto& [port, reference] : definition.arguments) arguments.emplace_back(port, value(reference));
    if (definition.back_edge) return open_cycle(*definition.op, std::move(arguments));
    Params params = definition.params;
    for (const ModelParam& use : definition.models) params.set(use.param, file_.models[use.model]);
    return step(qualified_name(*definition.op), std::move(arguments), params);
  }

  Value build(const Definition& definition) {
    const Site& site = definition.site;
    Value made = apply_op(definition);
    if (definition.named) made = made.named(site.step);
    // A step's `backend` and `island` are about its work, and picking an output is none.
    if (!definition.named && (definition.op->form == Form::field || definition.op->form == Form::record)) return made;
    if (!site.pin.empty()) made = made.on(site.pin);
    return site.tag.empty() ? made : made.in_island(site.tag);
  }

  /// Checks ports and parameters without the models, which only typed inputs would make the op look at.
  static void check(const Definition& definition) {
    if (!definition.array_path.empty()) return;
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
  const FileAccess& access_;
  PipelineFile& file_;
  std::vector<std::optional<Value>> values_;
  std::map<std::string, Tensor> arrays_;
};

void add_files(const ModelEntry& model, std::vector<std::string>& files) {
  if (!model.path.empty()) files.push_back(model.path);
  if (model.path.ends_with(".xml")) files.push_back(std::filesystem::path(model.path).replace_extension(".bin"));
  if (!model.labels_path.empty()) files.push_back(model.labels_path);
}

}

PipelineFile build(Document& document, const std::string& precision, const FileAccess& access, const Given& given) {
  return document.reading([&] {
    const Library library(document);
    PipelineFile file{.files = {document.path()}};
    file.files.insert(file.files.end(), library.files().begin(), library.files().end());
    std::vector<ModelEntry> entries;
    for (const Item& item : library.models()) {
      ModelEntry& entry = entries.emplace_back(about("model", item, [&] {
        ModelEntry read = read_model(document, item);
        // An imported model may wait for its path until a step needs it.
        if (read.path.empty() && library.origin_of(item.key) == nullptr && !given.models.contains(item.key))
          refuse_missing_path(read, nullptr);
        return read;
      }));
      if (!precision.empty()) entry.options.precision = precision;
      file.places.emplace(fmt::format("model '{}'", entry.options.name), document.place(item.line).text);
      add_files(entry, file.files);
    }
    std::optional<Steps> steps(std::in_place, document, library, file.models);
    file.models = load_needed(entries, *steps, [&](const ModelEntry& entry) {
      const auto found = given.models.find(entry.item->key);
      return found == given.models.end() ? load_entry(entry, library, access) : found->second;
    });
    if (steps->depends_on_models) steps.emplace(document, library, file.models);
    Builder(document, access, file).build(*steps, given.inputs);
    std::erase(file.models, nullptr);
    return file;
  });
}

PipelineFile read(const std::string& path, const PipelineFileOptions& options, const FileAccess& access) {
  Document document(path, options.settings, access.import);
  return build(document, options.precision, access);
}

}
