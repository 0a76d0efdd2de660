#pragma once

#include <memory>
#include <span>
#include <vector>

#include "skerry/memory_space.hpp"
#include "skerry/type.hpp"

namespace SKERRY_API skerry {

/// Keeps memory alive. It is empty for memory that the caller keeps alive instead.
using Owner = std::shared_ptr<const void>;

/// A handle on an array of numbers. Copies share the memory.
class Tensor {
 public:
  /// No elements.
  Tensor() = default;
  /// Packed, uninitialised memory from the buffer pool.
  Tensor(DType dtype, const Shape& shape, MemorySpace space = {});
  /// The caller's memory, without a copy. Strides are in bytes; none means packed. Memory on an OpenCL device must be
  /// Skerry's own.
  static Tensor view(DType dtype, const Shape& shape, void* data, const Shape& strides = {}, Owner owner = {},
                     MemorySpace space = {});
  /// Numbers rounded and saturated to `dtype`. A single number fills the whole shape.
  static Tensor of(DType dtype, const Shape& shape, std::span<const double> numbers);
  static Tensor of(DType dtype, const Shape& shape, std::initializer_list<double> numbers) {
    return of(dtype, shape, std::span(numbers.begin(), numbers.size()));
  }

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  Type type() const { return Type::tensor(dtype_, shape_); }
  std::size_t elements() const { return static_cast<std::size_t>(shape_.elements()); }
  std::size_t bytes() const { return elements() * size_of(dtype_); }
  /// Throws an `Error` for a tensor on a device, as do `values` and `numbers`.
  std::byte* data() const {
    if (space_.is_device()) fail_on_device();
    return data_;
  }
  /// Of the first element, in its memory space.
  std::byte* address() const { return data_; }
  MemorySpace space() const { return space_; }
  const Owner& owner() const { return owner_; }

  /// The elements of a packed tensor, in row-major order. `T` must have the size of the element type.
  template <class T>
  std::span<T> values() const {
    check_values(sizeof(T));
    return {reinterpret_cast<T*>(data()), elements()};
  }
  /// The elements as doubles, whatever the element type and strides.
  std::vector<double> numbers() const;

  bool is_packed() const;
  /// This tensor if it is packed, or else a packed copy.
  Tensor packed() const;
  /// The same elements under another shape. Only a tensor that is not packed is copied.
  Tensor reshaped(const Shape& shape) const;
  /// A view of `count` entries of the first axis.
  Tensor slice(std::int64_t first, std::int64_t count) const;
  /// This tensor if it lies there, or else a copy. `to({})` is for the processor.
  Tensor to(MemorySpace space) const;
  /// Copies the elements into a tensor of the same type, in any memory space.
  void copy_to(const Tensor& target) const;

  /// Compares type and elements, bit for bit.
  bool operator==(const Tensor& other) const;

 private:
  void check_values(std::size_t element_size) const;
  [[noreturn]] void fail_on_device() const;

  DType dtype_ = DType::f32;
  Shape shape_{0};
  Shape strides_{4};
  std::byte* data_ = nullptr;
  Owner owner_;
  MemorySpace space_;
};

}  // namespace skerry
