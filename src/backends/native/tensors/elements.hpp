// Element types in the tensor kernels. Kernels compute in one of four types, and convert on the way in and out.
#pragma once

#include <cstdint>

#include "skerry/tensor.hpp"

namespace skerry::tensors {

template <class T>
T* elements(const Tensor& packed) {
  return reinterpret_cast<T*>(packed.data());
}

/// The one of i32, i64, f32 and f64 that holds this type. Narrowing its results gives NumPy's wrap-around.
inline DType working_type(DType dtype) {
  if (dtype == DType::f16) return DType::f32;
  return size_of(dtype) < 4 ? DType::i32 : dtype;
}

/// Calls `action` with a zero of that type.
template <class Action>
auto with_working_type(DType dtype, const Action& action) {
  switch (working_type(dtype)) {
    case DType::i32:
      return action(std::int32_t{});
    case DType::i64:
      return action(std::int64_t{});
    case DType::f32:
      return action(float{});
    default:
      return action(double{});
  }
}

/// For kernels that only move elements: calls `action` with a zero of their size.
template <class Action>
void with_element_size(DType dtype, const Action& action) {
  switch (size_of(dtype)) {
    case 1:
      return action(std::uint8_t{});
    case 2:
      return action(std::uint16_t{});
    case 4:
      return action(std::uint32_t{});
    default:
      return action(std::uint64_t{});
  }
}

/// Converts packed elements as NumPy's `astype` does, but never floats to integers. It does nothing if the two tensors
/// are the same.
void convert(const Tensor& from, const Tensor& to);
/// The tensor itself if it has this type, or else a converted copy.
Tensor as_type(const Tensor& tensor, DType dtype);
inline Tensor widened(const Tensor& tensor) { return as_type(tensor, working_type(tensor.dtype())); }
/// Where a kernel that computes in `dtype` writes: `output` if it has that type, or else memory to `convert` from.
inline Tensor staging_for(const Tensor& output, DType dtype) {
  return output.dtype() == dtype ? output : Tensor(dtype, output.shape());
}

}
