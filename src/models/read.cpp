#include "models/read.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "models/exported.hpp"
#include "models/format.hpp"
#include "models/network.hpp"
#include "models/shapes.hpp"
#include "models/trial.hpp"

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
  if (wanted.empty() && readers.empty())
    fail("it is {}, and its engine was left out of this build; build Skerry with SKERRY_OPENVINO on",
         to_string(format));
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

Model read_model(ModelData model, const ModelFiles& files) {
  ExportedModel given;
  if (is_exported(files)) {
    given = unpack_exported(files, model.options);
  } else {
    const ModelFormat format = format_of(files.head(), model.path);
    given.source = files.source(format);
  }
  check_options(model.options);

  std::shared_ptr<const EngineModel> engine_model = read(std::exchange(given.source, {}), model);
  reshape(engine_model, model);
  find_output_ranks(*engine_model, model.info);
  model.info.metadata.merge(given.metadata);
  model.network = std::make_shared<ModelNetwork>(title_of(model), engine_model, model.info);
  return std::make_shared<const ModelData>(std::move(model));
}

}  // namespace skerry
