#include "skerry/model.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "api/model_cache.hpp"
#include "api/model_export.hpp"
#include "api/model_format.hpp"
#include "api/model_labels.hpp"
#include "api/model_network.hpp"
#include "api/model_shapes.hpp"
#include "api/model_trial.hpp"
#include "core/fail.hpp"
#include "core/read_bytes.hpp"
#include "io/hub.hpp"

namespace skerry {
namespace {

std::string title_of(const ModelData& model) {
  return fmt::format("model '{}'", model.path.empty() ? model.options.name : model.path);
}

void check_options(const ModelOptions& options) {
  if (options.precision != "f32" && options.precision != "auto")
    refuse("`precision` is '{}'; make it f32 or auto", options.precision);
  constexpr int most = 1024;
  for (const auto& [key, count] : {std::pair{"requests", options.requests}, {"batch", options.batch}})
    if (count < 0 || count > most) refuse("`{}` is {}; make it 1 to {}, or leave it out", key, count, most);
}

std::vector<const Engine*> engines_to_ask(ModelFormat format, const ModelOptions& options) {
  const std::string wanted = options.context ? options.context->engine() : options.engine;
  if (!options.engine.empty() && options.engine != wanted)
    refuse("its context belongs to {}, but its engine is {}; leave one of them out", wanted, options.engine);

  std::vector<std::string> names;
  std::vector<const Engine*> readers;
  for (const Engine& engine : engines()) {
    names.push_back(engine.name);
    if (std::ranges::count(engine.formats, format) > 0) readers.push_back(&engine);
  }
  if (wanted.empty()) return readers;
  if (std::ranges::count(names, wanted) == 0) refuse("there is no engine '{}'; {}", wanted, suggestion(wanted, names));
  std::erase_if(readers, [&](const Engine* engine) { return engine->name != wanted; });
  if (readers.empty()) refuse("it is {}, which {} does not read; leave `engine` out", to_string(format), wanted);
  return readers;
}

/// Lets the first engine that accepts the model read it, and otherwise gives the reason of each.
std::shared_ptr<const EngineModel> read(const ModelSource& source, ModelData& model) {
  std::string reasons;
  bool wrong_option = false;
  for (const Engine* engine : engines_to_ask(source.format, model.options)) {
    try {
      std::shared_ptr<const EngineModel> accepted = engine->read(source, model.options);
      model.info = accepted->describe();
      model.engine = engine->name;
      return accepted;
    } catch (const Error& error) {
      wrong_option = wrong_option || dynamic_cast<const UsageError*>(&error) != nullptr;
      reasons += fmt::format("{}{} says: {}", reasons.empty() ? "" : ". And ", engine->name, error.what());
    }
  }
  if (wrong_option) throw UsageError(reasons);
  throw Error(reasons);
}

void reshape(std::shared_ptr<const EngineModel>& engine_model, ModelData& model) {
  const std::vector<Shape> wanted = wanted_shapes(model.info.inputs, model.options);
  const std::vector<Shape> own = shapes_of(model.info.inputs);
  if (wanted == own) return;
  try {
    engine_model = engine_model->reshaped(wanted);
    model.info = engine_model->describe();
  } catch (const Error& error) {
    refuse("it takes {} and cannot be reshaped to {}: {}", to_string(own), to_string(wanted), error.what());
  }
}

}  // namespace

Model read_model(ModelData model, ModelSource source, std::string_view head) {
  std::map<std::string, std::string> recorded_metadata;
  if (is_exported(head)) {
    ExportedModel exported =
        unpack_exported(source.file.empty() ? std::move(source.bytes) : read_bytes(source.file), model.options);
    source = std::move(exported.source);
    recorded_metadata = std::move(exported.metadata);
  } else {
    source.format = format_of(head, model.path);
    if (source.format == ModelFormat::compiled_openvino && !source.file.empty())
      source.bytes = read_bytes(std::exchange(source.file, {}));
  }
  check_options(model.options);

  std::shared_ptr<const EngineModel> engine_model = read(source, model);
  reshape(engine_model, model);
  find_output_ranks(*engine_model, model.info);
  model.info.metadata.merge(recorded_metadata);
  model.network = std::make_shared<ModelNetwork>(title_of(model), engine_model, model.info);
  return std::make_shared<const ModelData>(std::move(model));
}

Model load_model(const std::string& path, ModelOptions options) {
  if (options.name.empty()) options.name = std::filesystem::path(path).stem();
  try {
    const std::string file = io::is_hub_address(path) ? io::fetch_from_hub(path) : path;
    return with_own_labels(
        CachedNetwork::open({.path = path, .options = std::move(options)}, ModelFiles::open(file), file));
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot load model '{}'", path));
  }
}

Model load_model(const ModelBytes& bytes, ModelOptions options) {
  if (options.name.empty()) options.name = "model";
  try {
    return with_own_labels(CachedNetwork::open({.options = options}, ModelFiles::of(bytes)));
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot load model '{}' from memory", options.name));
  }
}

}  // namespace skerry
