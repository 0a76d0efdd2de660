#pragma once

#include <functional>
#include <optional>
#include <span>

#include "skerry/graph.hpp"

// What a lowering puts before an op, so that its kernels see one form of input. Each `as_` gives back a value that it
// does not apply to.
namespace skerry {

/// Whether it is a tensor of HxW, or of HxWxC with 1 to 4 channels.
bool is_picture_tensor(const Type& type);
/// Such a tensor as an image. Three channels are BGR, and four BGRA. Booleans become a mask of 0 and 255.
Value as_picture(const Value& value);
/// Planar YUV as 8-bit BGR.
Value as_packed(const Value& value);
inline Value as_packed_picture(const Value& value) { return as_packed(as_picture(value)); }
/// Planar YUV of more bits as 8-bit gray.
Value as_8_bit(const Value& value);
/// A tensor of boxes as regions.
Value as_regions(const Value& value);

using Conversion = std::function<Value(const Value&)>;

/// The same step with its first input converted by `first`, and the rest by `others`; nothing if that changes none.
std::optional<Value> converted(const Operation& operation, std::span<const Value> inputs, const Conversion& first,
                               const Conversion& others = {});

/// An `Op::lower` for an op whose first input is packed pixels.
inline std::optional<Value> lower_to_pixels(const Operation& operation, std::span<const Value> inputs) {
  return converted(operation, inputs, as_packed_picture);
}
/// The same for one channel. Colour is converted to gray.
std::optional<Value> lower_to_gray(const Operation& operation, std::span<const Value> inputs);
/// As `lower_to_pixels`, where all its inputs are.
inline std::optional<Value> lower_all_to_pixels(const Operation& operation, std::span<const Value> inputs) {
  return converted(operation, inputs, as_packed_picture, as_packed_picture);
}
/// For an op that takes tensors as they are, too.
inline std::optional<Value> lower_to_packed(const Operation& operation, std::span<const Value> inputs) {
  return converted(operation, inputs, as_packed, as_packed);
}
/// For an op whose first input is regions.
inline std::optional<Value> lower_to_regions(const Operation& operation, std::span<const Value> inputs) {
  return converted(operation, inputs, as_regions);
}

}
