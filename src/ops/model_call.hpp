// Lowers a use of a model to preprocessing and one `run_model`.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "skerry/graph.hpp"

namespace skerry {

/// What `infer`, `infer_each`, `detect` and `classify` share.
Port model_inputs_port();
Port model_regions_port();
Param model_param();

/// The size that pictures get for this input: by the user's keys, the model's shape or its metadata. Not given if
/// they keep their own.
ParamValue picture_size(const ModelData& model, std::size_t input);

/// Whether a picture for this input is turned into real values, and those into levels by the stored scale.
bool quantizes_input(const ModelData& model, std::size_t input);

/// How the models of a family are fed, where the user does not say.
struct FamilyInputs {
  /// Parameters of `to_tensor`. Those for the size count only where the model leaves it free.
  Params preprocessing;
  std::map<std::string, Tensor> constants;
};

/// Lowers an operation with those ports, or with `roi`, to `run_model` behind a `to_tensor` for each image.
Value call_model(const Operation& operation, std::span<const Value> inputs, const FamilyInputs& family = {});

/// How a picture lies in a tensor of 2 to 4 axes. Without a `layout`, the axis that can be colour channels decides.
struct PictureAxes {
  std::string layout;
  Size size;
  int channels = 1;
};
PictureAxes picture_axes(const Shape& shape, const ParamValue& layout);

}
