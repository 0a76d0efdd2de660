#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/engines.hpp"

namespace skerry {

/// What the runtime sees of any engine's model. It checks shapes, remembers what it has inferred, and names the model
/// in errors.
class ModelNetwork : public Network {
 public:
  ModelNetwork(std::string title, std::shared_ptr<const EngineModel> model, ModelInfo info)
      : title_(std::move(title)), model_(std::move(model)), info_(std::move(info)) {}

  std::vector<Type> output_types(std::span<const Shape> inputs) const override;
  std::string batch_obstacle(std::span<const Shape> inputs) const override;
  bool prefers_channels_last(std::size_t input) const override { return model_->prefers_channels_last(input); }
  MemorySpace input_space() const override { return model_->input_space(); }
  std::unique_ptr<CompiledNetwork> compile(const NetworkUse& use) const override;

  const EngineModel& engine_model() const { return *model_; }

 private:
  /// What has been worked out for one set of input shapes.
  struct ShapeResults {
    std::vector<Shape> inputs;
    std::vector<Type> outputs;
    std::optional<std::string> batch_obstacle;
  };

  void check(std::span<const Shape> inputs) const;
  /// With the model's own lengths for the axes that are open.
  std::vector<Shape> with_known_axes(std::span<const Shape> inputs) const;
  /// One item's share of the outputs of a whole batch.
  std::vector<Type> outputs_of_item(std::vector<Type> outputs, std::int64_t batch) const;
  ShapeResults& results_for(std::span<const Shape> inputs) const;
  std::shared_ptr<const EngineModel> with_dynamic_batch() const;
  std::string obstacle_in_outputs(std::span<const Shape> inputs, std::vector<Type> outputs) const;

  std::string title_;
  std::shared_ptr<const EngineModel> model_;
  ModelInfo info_;
  mutable std::mutex mutex_;
  mutable std::vector<ShapeResults> results_;
};

}  // namespace skerry
