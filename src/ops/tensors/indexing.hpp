// NumPy's indexing: reading a pattern such as "0,4::,$", and finding which elements it selects.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "skerry/graph.hpp"

namespace skerry::tensors {

/// A slice on an axis of a given length.
struct Range {
  std::int64_t first = 0;
  /// `any_size` if the length is.
  std::int64_t count = 0;
  std::int64_t step = 1;
};

/// One of the comma-separated parts of a pattern.
struct Subscript {
  /// A `tensor` is written "$", and is the op's next input. Lowering turns a boolean one into a `mask`, written "?",
  /// which is two inputs: the booleans, and the positions of those that are true.
  enum class Is : std::uint8_t { integer, slice, ellipsis, new_axis, tensor, mask };

  Is is = Is::slice;
  /// An integer is held in `start`.
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;

  Range range(std::int64_t length) const;
};

std::vector<Subscript> parse_pattern(std::string_view pattern);
/// The inverse, for one slice.
std::string slice_pattern(const Subscript& slice);

/// Counts a negative index from the end, and refuses one that is out of range.
std::int64_t checked_index(std::int64_t index, std::int64_t length, std::size_t axis);

/// Where the result's elements lie in a packed tensor. Offsets and strides count elements, and hold only if the
/// tensor's shape is known.
struct Selection {
  /// An index tensor, whose numbers times `stride` add to the offset.
  struct Lookup {
    std::size_t input;
    std::size_t axis;
    std::int64_t length;
    std::int64_t stride;
  };

  Shape shape;
  std::int64_t offset = 0;
  Shape strides;
  std::vector<Lookup> lookups;
  /// The index tensors, broadcast together, make the result's axes `first_looked_up` to `last_looked_up - 1`.
  std::size_t first_looked_up = 0;
  std::size_t last_looked_up = 0;
};

/// `inputs` are the types of the tensor and its index tensors.
Selection selection_of(std::span<const Subscript> subscripts, std::span<const Type> inputs);

/// `image[...]`, as image ops. `inputs` are the image and its index tensors.
Value index_image(std::span<const Subscript> subscripts, std::span<const Value> inputs);

}
