#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "models/files.hpp"
#include "models/network.hpp"

namespace skerry {

/// What an engine has said and made of a model, each under a key that names the model, the engine and the processor.
using Answers = std::map<std::string, store::Blob>;

/// Looks each question up in a bundle's answers and then in the user's cache. The engine reads the model only when
/// neither has the answer, so a later start skips the engine's readers, the batch trial and compiling.
class CachedNetwork : public Network {
 public:
  /// `model` has its path and options.
  static Model open(ModelData model, ModelFiles files, Answers bundled = {});
  /// Throws a `UsageError` for a model that `load_model` did not make.
  static const CachedNetwork& of(const Model& model);

  std::vector<Type> output_types(std::span<const Shape> inputs) const override;
  std::string batch_obstacle(std::span<const Shape> inputs) const override;
  std::unique_ptr<CompiledNetwork> compile(const NetworkUse& use) const override;

  const ModelNetwork& uncached() const;
  const ModelFiles& files() const { return files_; }
  /// The answers given so far, and the model compiled for each of `uses`.
  Answers answers(std::span<const NetworkUse> uses) const;

 private:
  std::string key(std::string_view question, std::span<const Shape> inputs = {}) const;
  std::string key(const NetworkUse& use) const;
  std::optional<std::string> find(const std::string& key) const;
  std::string answer(const std::string& key, const std::function<std::string()>& ask) const;
  void describe(ModelData& model);

  ModelData given_;
  ModelFiles files_;
  Answers bundled_;
  /// Null if this model's answers are not kept.
  const Engine* engine_ = nullptr;
  std::string identity_;

  mutable std::mutex mutex_;
  mutable std::map<std::string, std::string> given_answers_;
  mutable std::mutex reading_;
  mutable Model read_;
};

}  // namespace skerry
