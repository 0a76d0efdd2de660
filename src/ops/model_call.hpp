#pragma once

#include <optional>
#include <span>

#include "skerry/graph.hpp"

namespace skerry {

/// What `infer`, `infer_each`, `detect` and `classify` share.
Port model_inputs_port();
Port model_regions_port();
Param model_param();

/// Lowers an operation with those ports, or with `roi`, to `run_model` behind a `to_tensor` for each image.
Value call_model(const Operation& operation, std::span<const Value> inputs);

/// What part of which frame a model was shown.
struct ModelView {
  Value frame;
  /// The region that it was run on, if not the whole frame.
  std::optional<Value> region;
  /// The region whose map takes the unit square of the model's input to the frame.
  Value place;
  /// The size of the model's input or, if that varies, an image that has it.
  ParamValue size;
  std::optional<Value> picture;
  std::string layout;
};

/// Finds the nearest `to_tensor` upstream of a tensor or a record of them.
std::optional<ModelView> view_behind(const Value& output);

/// How an op takes the `size` and the `picture` of a `ModelView`.
Param view_size_param();
Port view_picture_port();
/// The size of the model's input, for such an op. A kernel gives its inputs, and a type rule gives none.
Size view_size(const Operation& operation, std::span<const Data> inputs = {});

/// How a picture lies in a tensor of 2 to 4 axes. Without a `layout`, the axis that can be colour channels decides.
struct PictureAxes {
  std::string layout;
  Size size;
  int channels = 1;
};
PictureAxes picture_axes(const Shape& shape, const ParamValue& layout);

}
