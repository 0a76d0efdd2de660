// Tensors as nanobind's arrays, wherever they lie.
#pragma once

#include <nanobind/ndarray.h>

#include "binding.hpp"

namespace skerry::python {

inline nb::dlpack::dtype dlpack_type(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  // In the order of `DType`.
  constexpr std::array codes{Code::UInt, Code::Int,   Code::UInt,  Code::Int,   Code::Int,
                             Code::Int,  Code::Float, Code::Float, Code::Float, Code::Bool};
  return {static_cast<std::uint8_t>(codes.at(static_cast<std::size_t>(dtype))),
          static_cast<std::uint8_t>(size_of(dtype) * 8), 1};
}

/// An array's shape, and its strides in bytes.
template <class Array>
std::pair<Shape, Shape> layout_of(const Array& array) {
  Shape shape;
  Shape strides;
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    shape.push_back(static_cast<std::int64_t>(array.shape(axis)));
    strides.push_back(array.stride(axis) * static_cast<std::int64_t>(array.itemsize()));
  }
  return {shape, strides};
}

template <class... Traits>
nb::ndarray<Traits...> as_ndarray(const Tensor& tensor, nb::handle owner, int kind_of_device, int device) {
  const std::vector<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
  std::vector<std::int64_t> strides;
  for (const std::int64_t stride : tensor.strides())
    strides.push_back(stride / static_cast<std::int64_t>(size_of(tensor.dtype())));
  return {tensor.address(), shape.size(), shape.data(), owner, strides.data(), dlpack_type(tensor.dtype()),
          kind_of_device,   device};
}

void bind_device_arrays(nb::class_<Data>& data);

}  // namespace skerry::python
