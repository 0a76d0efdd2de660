#include "backends/native/tensors/loops.hpp"

#include <algorithm>
#include <cstring>

#include "backends/native/tensors/elements.hpp"

namespace skerry::tensors {
namespace {

/// Lengths and strides of a loop: how far the source and the target move at each step.
struct Loop {
  std::int64_t length;
  std::int64_t from;
  std::int64_t to;
};

template <class T>
void copy_singly(const T* from, T* to, Loop outer, Loop inner) {
  if (inner.length < 8 && outer.length > inner.length) std::swap(outer, inner);
  for (std::int64_t i = 0; i < outer.length; ++i, from += outer.from, to += outer.to)
    for (std::int64_t j = 0; j < inner.length; ++j) to[j * inner.to] = from[j * inner.from];
}

/// Transposes tiles of 4x4 in registers. The source is packed along `outer`, and the target along `inner`.
void transpose(const std::uint32_t* from, std::uint32_t* to, Loop outer, Loop inner) {
  using Four [[gnu::vector_size(16)]] = std::uint32_t;
  // A band of the source's rows stays in the first-level cache while its columns are taken.
  constexpr std::int64_t band = 128;
  const std::int64_t rows = outer.length / 4 * 4;
  const std::int64_t columns = inner.length / 4 * 4;
  for (std::int64_t first = 0; first < columns; first += band) {
    for (std::int64_t i = 0; i < rows; i += 4) {
      for (std::int64_t j = first; j < std::min(first + band, columns); j += 4) {
        const auto load = [&](std::int64_t k) {
          Four four;
          std::memcpy(&four, from + i + ((j + k) * inner.from), sizeof four);
          return four;
        };
        const auto store = [&](std::int64_t k, Four four) {
          std::memcpy(to + ((i + k) * outer.to) + j, &four, sizeof four);
        };
        const auto low = [](Four a, Four b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
        const auto high = [](Four a, Four b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
        const Four a = load(0);
        const Four b = load(1);
        const Four c = load(2);
        const Four d = load(3);
        store(0, low(low(a, c), low(b, d)));
        store(1, high(low(a, c), low(b, d)));
        store(2, low(high(a, c), high(b, d)));
        store(3, high(high(a, c), high(b, d)));
      }
    }
  }
  copy_singly(from + (columns * inner.from), to + columns, {rows, 1, outer.to},
              {inner.length - columns, inner.from, 1});
  copy_singly(from + rows, to + (rows * outer.to), {outer.length - rows, 1, outer.to}, inner);
}

template <class T>
void copy_plane(const T* from, T* to, Loop outer, Loop inner) {
  if (inner.from == 1 && inner.to == 1 && inner.length >= 8) {
    for (std::int64_t i = 0; i < outer.length; ++i)
      std::memcpy(to + (i * outer.to), from + (i * outer.from), inner.length * sizeof(T));
    return;
  }
  if constexpr (sizeof(T) == 4)
    if (outer.from == 1 && inner.to == 1) return transpose(from, to, outer, inner);
  copy_singly(from, to, outer, inner);
}

}

void copy(const Shape& shape, const Strided& from, const Strided& to) {
  const Rows<2> rows(shape, {from.strides, to.strides});
  const auto loop = [&](std::size_t level) {
    return Loop{rows.length(level), rows.steps(level)[0], rows.steps(level)[1]};
  };
  with_element_size(to.tensor.dtype(), [&]<class T>(T) {
    const auto plane = [&](const Rows<2>::Offsets& at) {
      copy_plane(elements<T>(from.tensor) + from.offset + at[0], elements<T>(to.tensor) + to.offset + at[1], loop(1),
                 loop(0));
    };
    rows.for_each(plane, 2);
  });
}

Tensor packed(const Strided& from, const Tensor& memory) {
  const Shape& shape = memory.shape();
  if (memory.elements() == 0) return memory;
  const Shape strides = broadcast_strides(shape, shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || from.strides[axis] == strides[axis]) continue;
    copy(shape, from, {memory, 0, strides});
    return memory;
  }
  std::byte* first = from.tensor.data() + (from.offset * size_of(memory.dtype()));
  return Tensor::view(memory.dtype(), shape, first, {}, from.tensor.owner());
}

}
