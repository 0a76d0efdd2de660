// Loops over strided and broadcast tensors. Strides and offsets count elements.
#pragma once

#include <array>

#include "platform/widest_vectors.hpp"
#include "skerry/tensor.hpp"

namespace skerry::tensors {

/// Those of a packed tensor of shape `own` when it is broadcast to `rank` axes: 0 on the axes that repeat it.
inline Shape broadcast_strides(const Shape& own, std::size_t rank) {
  Shape strides;
  while (strides.size() < rank) strides.push_back(0);
  std::int64_t stride = 1;
  for (std::size_t axis = own.size(); axis-- > 0; stride *= own[axis])
    strides[rank - own.size() + axis] = own[axis] == 1 ? 0 : stride;
  return strides;
}

/// A walk over N tensors of one shape, in rows that are as long as their strides allow. For example, adding 4x5x6 and
/// 5x6 takes four rows of 30.
template <std::size_t N>
class Rows {
 public:
  using Offsets = std::array<std::int64_t, N>;

  Rows(const Shape& shape, const std::array<Shape, N>& strides) {
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] == 1) continue;
      empty_ |= shape[axis] == 0;
      Axis next{shape[axis]};
      bool continues = rank_ > 0;
      for (std::size_t k = 0; k < N; ++k) {
        next.strides[k] = strides[k][axis];
        continues = continues && next.strides[k] == axes_[rank_ - 1].strides[k] * axes_[rank_ - 1].length;
      }
      if (continues)
        axes_[rank_ - 1].length *= next.length;
      else
        axes_[rank_++] = next;
    }
  }

  /// Of a row. With a `level` of 1, they are the number of rows in a plane, and the strides from row to row.
  std::int64_t length(std::size_t level = 0) const { return axes_[level].length; }
  const Offsets& steps(std::size_t level = 0) const { return axes_[level].strides; }

  /// Calls `action` with the offsets at which each row starts, or with a `level` of 2 each plane, in order.
  template <class Action>
  void for_each(const Action& action, std::size_t level = 1) const {
    if (empty_) return;
    std::array<std::int64_t, Shape::max_rank> position{};
    Offsets start{};
    const Axis inner = axes_[level];
    while (true) {
      Offsets at = start;
      for (std::int64_t i = 0; i < inner.length; ++i) {
        action(at);
        for (std::size_t k = 0; k < N; ++k) at[k] += inner.strides[k];
      }
      std::size_t axis = level + 1;
      for (; axis < rank_ && ++position[axis] == axes_[axis].length; ++axis) {
        position[axis] = 0;
        for (std::size_t k = 0; k < N; ++k) start[k] -= axes_[axis].strides[k] * (axes_[axis].length - 1);
      }
      if (axis >= rank_) return;
      for (std::size_t k = 0; k < N; ++k) start[k] += axes_[axis].strides[k];
    }
  }

 private:
  struct Axis {
    std::int64_t length = 1;
    Offsets strides{};
  };

  /// The innermost is first.
  std::array<Axis, Shape::max_rank> axes_;
  std::size_t rank_ = 0;
  bool empty_ = false;
};

/// Elements of a packed tensor, picked by an offset and strides.
struct Strided {
  const Tensor& tensor;
  std::int64_t offset = 0;
  Shape strides;
};

/// Copies elements of this shape between tensors of one element type.
void copy(const Shape& shape, const Strided& from, const Strided& to);
/// The elements as a packed tensor: a view if they lie side by side already, or else `memory`, filled with them.
Tensor packed(const Strided& from, const Tensor& memory);

}
