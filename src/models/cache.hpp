#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "models/files.hpp"
#include "models/network.hpp"

namespace skerry {

/// A model's description, output types, batch trials and compiled forms. Each key names the model, the engine and the
/// processor. A bundle stores them under `answers`.
using CacheEntries = std::map<std::string, store::Blob>;

/// Looks each result up in a bundle's entries and then in the user's cache. The engine reads the model only when
/// neither has it, so a later start skips the engine's readers, the batch trial and compiling.
class CachedNetwork : public Network {
 public:
  /// `model` has its path and options.
  static Model open(ModelData model, ModelFiles files, CacheEntries bundled = {});
  /// Throws a `UsageError` for a model that `load_model` did not make.
  static const CachedNetwork& of(const Model& model);

  std::vector<Type> output_types(std::span<const Shape> inputs) const override;
  std::string batch_obstacle(std::span<const Shape> inputs) const override;
  bool prefers_channels_last(std::size_t input) const override;
  MemorySpace input_space() const override;
  std::unique_ptr<CompiledNetwork> compile(const NetworkUse& use) const override;

  /// Whether it is in floats, and in a form that `quantize` can change.
  bool can_be_quantized() const;

  const ModelNetwork& uncached() const;
  const ModelFiles& files() const { return files_; }
  /// The entries used so far, and the model compiled for each of `uses`.
  CacheEntries entries(std::span<const NetworkUse> uses) const;

 private:
  std::string key(std::string_view query, std::span<const Shape> inputs = {}) const;
  std::string key(const NetworkUse& use) const;
  std::optional<std::string> find(const std::string& key) const;
  std::string cached(const std::string& key, const std::function<std::string()>& compute) const;
  void describe(ModelData& model);
  /// What the engine is asked for: a fixed batch is filled outside it.
  NetworkUse whole(const NetworkUse& use) const;
  std::unique_ptr<CompiledNetwork> compile_whole(const NetworkUse& use) const;

  ModelData given_;
  ModelInfo info_;
  ModelFiles files_;
  CacheEntries bundled_;
  /// Null if this model's results are not cached.
  const Engine* engine_ = nullptr;
  std::string identity_;

  mutable std::mutex mutex_;
  mutable std::map<std::string, std::string> used_entries_;
  mutable std::mutex reading_;
  mutable Model read_;
};

}  // namespace skerry
