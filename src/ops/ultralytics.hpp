#pragma once

#include <optional>
#include <string>

#include "skerry/model.hpp"

namespace skerry {

/// What an export of the `ultralytics` package says of itself in its metadata.
class Ultralytics {
 public:
  /// Nothing for any other model. The model outlives the result.
  static std::optional<Ultralytics> of(const ModelData& model);

  /// Such as "detect", "pose", "segment", "obb" or "classify".
  const std::string& task() const;
  /// The size that it was exported for, if it says.
  std::optional<Size> size() const;
  /// The parameters of `to_tensor`, but for the size.
  Params preprocessing() const;

  /// The built-in decoder for outputs of this type. It refuses a model that none can read.
  std::string decoder(const Type& outputs) const;
  /// That decoder's `task` and `point_shape`.
  Params decoder_params() const;

 private:
  explicit Ultralytics(const ModelData& model) : model_(&model) {}
  /// Empty if the metadata lacks the key.
  const std::string& metadata(const std::string& key) const;
  bool is_rt_detr() const;

  const ModelData* model_;
};

}
