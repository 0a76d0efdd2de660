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
  std::string task() const;
  /// The size that it was exported for, if it says.
  std::optional<Size> size() const;
  /// The parameters of `to_tensor`, but for the size.
  Params preprocessing() const;
  /// Whether the user's `input` keys stand alone. Skerry 0.1 knew only ONNX with a `task`, so a pipeline for another
  /// export may spell out its preprocessing, and that keeps its meaning.
  bool is_replaced_by(const Params& input) const;

  /// The built-in decoder for outputs of this type. It refuses a model that none can read.
  std::string decoder(const Type& outputs) const;
  /// What that decoder must be told: `task`, `point_shape`, `units` and `prototype_layout`.
  Params decoder_params(const std::string& decoder) const;
  /// The same for a model that only the user's `preset` says is theirs.
  static Params decoder_params_without_metadata(const ModelData& model);

 private:
  explicit Ultralytics(const ModelData& model) : model_(&model) {}
  /// Empty if the metadata lacks the key.
  const std::string& metadata(const std::string& key) const;
  /// YOLOv5's exports, and the first of YOLOv8, state only `stride` and `names`. Empty unless it is such a detector.
  std::string early_decoder() const;
  bool is_end_to_end(const Type& outputs) const;
  bool is_rt_detr() const;
  bool is_tflite() const;
  /// Whether it went through TensorFlow, which has its channels last.
  bool is_nhwc() const;

  const ModelData* model_;
};

}
