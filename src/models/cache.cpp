#include "models/cache.hpp"

#include "core/fixed_batch.hpp"
#include "core/machine.hpp"
#include "io/hub/environment.hpp"
#include "models/exported.hpp"
#include "models/metadata.hpp"
#include "models/read.hpp"
#include "models/shapes.hpp"
#include "platform/processor.hpp"
#include "store/cache.hpp"
#include "store/codec.hpp"

namespace skerry {
namespace {

/// Beyond these, a folder of photos that each have a size of their own would fill the cache.
constexpr std::size_t max_entries_in_use = 32;

/// The engine that is asked first, if its results for this model can be cached. Those for a device cannot, since they
/// depend on its driver too.
const Engine* caching_engine(const ModelData& model, const ModelFiles& files) {
  const ModelOptions& options = model.options;
  if (options.context || !runs_on_cpu(options) || model.path.ends_with(".blob")) return nullptr;
  if (is_exported(files) || files.loads_by_path()) return nullptr;
  for (const Engine& engine : engines())
    if (options.engine.empty() || options.engine == engine.name) return engine.import ? &engine : nullptr;
  return nullptr;
}

std::string identity_of(ModelOptions options, const ModelFiles& files, const Engine& engine) {
  options.name.clear();
  options.labels.clear();
  store::Encoder encoder;
  return encoder.archive.digest({files.digest(), encoder.encode(options), engine.name, engine.version(), own_features(),
                                 io::hub::variable("ONEDNN_MAX_CPU_ISA"), SKERRY_VERSION});
}

/// Nothing for a model that its engine cannot export.
std::optional<store::Blob> export_of(const CompiledNetwork& compiled) {
  try {
    return store::Blob(dynamic_cast<const ExportableNetwork&>(compiled).exported());
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Model CachedNetwork::open(ModelData model, ModelFiles files, CacheEntries bundled) {
  auto network = std::make_shared<CachedNetwork>();
  network->given_ = model;
  network->bundled_ = std::move(bundled);
  network->engine_ = caching_engine(model, files);
  if (network->engine_) network->identity_ = identity_of(model.options, files, *network->engine_);
  network->files_ = std::move(files);
  network->describe(model);
  // This is not the engine's answer, and so is never cached.
  add_metadata(network->files_, model.info);
  network->info_ = model.info;
  model.network = std::move(network);
  return std::make_shared<const ModelData>(std::move(model));
}

void CachedNetwork::describe(ModelData& model) {
  if (const std::optional<std::string> known = engine_ ? find(key("info")) : std::nullopt) {
    model.engine = engine_->name;
    model.info = store::reading([&] { return store::decode_info(store::from_cbor(*known)); });
    used_entries_[key("info")] = *known;
    return;
  }
  read_ = read_model(given_, files_);
  model = *read_;
  if (engine_ && engine_->name != model.engine) engine_ = nullptr;
  cached(key("info"), [&] { return store::to_cbor(store::encode(model.info)); });
}

const CachedNetwork& CachedNetwork::of(const Model& model) {
  const auto* network = model ? dynamic_cast<const CachedNetwork*>(model->network.get()) : nullptr;
  if (!network) refuse("only a model from `load_model` can be stored");
  return *network;
}

const ModelNetwork& CachedNetwork::uncached() const {
  const std::scoped_lock lock(reading_);
  try {
    if (!read_) read_ = read_model(given_, files_);
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot load model '{}'", given_.options.name));
  }
  return dynamic_cast<const ModelNetwork&>(*read_->network);
}

std::string CachedNetwork::key(std::string_view query, std::span<const Shape> inputs) const {
  return fmt::format("{} {} {}", identity_, query, to_string(inputs));
}

/// Streams are chosen at the import, so one export serves any thread budget.
std::string CachedNetwork::key(const NetworkUse& use) const {
  std::string query = fmt::format("compiled for {} of", use.batch);
  for (const std::size_t input : use.channels_last) query += fmt::format(" (input {} with channels last)", input);
  return key(query, use.inputs);
}

std::optional<std::string> CachedNetwork::find(const std::string& key) const {
  const auto found = bundled_.find(key);
  return found == bundled_.end() ? store::cache::find(key) : found->second.read();
}

std::string CachedNetwork::cached(const std::string& key, const std::function<std::string()>& compute) const {
  if (!engine_) return compute();
  const std::scoped_lock lock(mutex_);
  if (const auto given = used_entries_.find(key); given != used_entries_.end()) return given->second;
  if (used_entries_.size() >= max_entries_in_use) return compute();
  std::optional<std::string> found = find(key);
  if (!found) {
    found = compute();
    store::cache::keep(key, store::Blob(*found));
  }
  used_entries_[key] = *found;
  return *found;
}

std::vector<Type> CachedNetwork::output_types(std::span<const Shape> inputs) const {
  const std::string types = cached(key("outputs for", inputs),
                                   [&] { return store::to_cbor(store::encode(uncached().output_types(inputs))); });
  return store::reading([&] { return store::decode_types(store::from_cbor(types)); });
}

std::string CachedNetwork::batch_obstacle(std::span<const Shape> inputs) const {
  return cached(key("obstacle to batches of", inputs), [&] { return uncached().batch_obstacle(inputs); });
}

bool CachedNetwork::prefers_channels_last(std::size_t input) const {
  const auto order = [&] { return uncached().prefers_channels_last(input) ? "nhwc" : "own"; };
  return cached(key(fmt::format("best order of input {}", input)), order) == "nhwc";
}

MemorySpace CachedNetwork::input_space() const {
  // Most models run on the CPU, and need no entry to say so.
  if (runs_on_cpu(given_.options)) return {};
  return MemorySpace::parse(cached(key("space of inputs"), [&] { return uncached().input_space().name(); }));
}

bool CachedNetwork::can_be_quantized() const {
  const auto ask = [&] { return uncached().engine_model().is_quantized() ? "no" : "yes"; };
  return !is_exported(files_) && !given_.path.ends_with(".blob") && cached(key("in floats"), ask) == "yes";
}

NetworkUse CachedNetwork::whole(const NetworkUse& use) const {
  const FixedBatch fixed(info_, use.inputs);
  return fixed ? NetworkUse{fixed.whole(), 1, use.streams, use.channels_last} : use;
}

std::unique_ptr<CompiledNetwork> CachedNetwork::compile(const NetworkUse& use) const {
  const FixedBatch fixed(info_, use.inputs);
  return fixed ? fixed.filling(compile_whole(whole(use))) : compile_whole(use);
}

std::unique_ptr<CompiledNetwork> CachedNetwork::compile_whole(const NetworkUse& use) const {
  if (!engine_) return uncached().compile(use);
  try {
    if (std::optional<std::string> exported = find(key(use)))
      return engine_->import(std::move(*exported), given_.options, use);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the source is still there.
  }
  std::unique_ptr<CompiledNetwork> compiled = uncached().compile(use);
  if (files_.size() < store::cache::largest_entry())
    if (const std::optional<store::Blob> exported = export_of(*compiled)) store::cache::keep(key(use), *exported);
  return compiled;
}

CacheEntries CachedNetwork::entries(std::span<const NetworkUse> uses) const {
  if (!engine_) return {};
  CacheEntries all;
  for (const NetworkUse& given : uses) {
    const NetworkUse use = whole(given);
    if (all.contains(key(use))) continue;
    // What OpenVINO exports of an imported model cannot be imported again.
    if (std::optional<store::Blob> exported = export_of(*uncached().compile(use))) all.emplace(key(use), *exported);
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, value] : used_entries_) all.emplace(key, value);
  return all;
}

}  // namespace skerry
