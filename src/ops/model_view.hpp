// Works out which part of which frame a model's output describes, so that boxes, points and masks can be mapped back.
#pragma once

#include <optional>
#include <span>

#include "skerry/graph.hpp"

namespace skerry {

/// A value, with the part of the frame that it was computed from.
struct ModelView {
  /// Read this in place of the value that was asked about. It is the same, but always of the same frame as the rest.
  Value value;
  /// The picture in whose pixels the answers are given.
  Value frame;
  /// The region that the model was run on, if not the whole frame.
  std::optional<Value> region;
  /// The region whose map takes the unit square of the model's input to the frame, letterbox padding included.
  Value place;
  /// The size of the model's input or, if that varies, an image that has it.
  ParamValue size;
  std::optional<Value> picture;
  std::string layout;
  /// The last model that the value went through. Null if there is none, or if it differs from frame to frame.
  Model model;
  /// The value has come through an asynchronous op, such as `latest`.
  bool asynchronous = false;
};

/// The view of a tensor or a record of tensors, or nothing if it was not computed from an image.
/// Throws a `UsageError` if an op on the way makes the view uncertain.
std::optional<ModelView> trace_view(const Value& output);

/// How an op takes the `size` and the `picture` of a `ModelView`.
Param view_size_param();
Port view_picture_port();
/// The size of the model's input, for such an op. A kernel gives its inputs, and a type rule gives none.
Size view_size(const Operation& operation, std::span<const Data> inputs = {});

}
