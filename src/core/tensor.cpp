#include "skerry/tensor.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/device_memory.hpp"
#include "core/fail.hpp"
#include "core/packed.hpp"
#include "core/with_element.hpp"

namespace skerry {
namespace {

Shape packed_strides(DType dtype, const Shape& shape) {
  if (!shape.known())
    refuse("a tensor's data needs the length of every axis, and {} leaves some open", to_string(shape));
  Shape strides = shape;
  auto stride = static_cast<std::int64_t>(size_of(dtype));
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (__builtin_mul_overflow(stride, shape[axis], &stride))
      refuse("a tensor of shape {} would not fit in memory", to_string(shape));
  }
  return strides;
}

template <class T>
T saturated(double number) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(number)) return 0;
    if (number >= static_cast<double>(Limits::max())) return Limits::max();
    if (number <= static_cast<double>(Limits::min())) return Limits::min();
    return static_cast<T>(std::nearbyint(number));
  } else {
    return static_cast<T>(number);
  }
}

/// Copies what lies below `axis`. From the axis `dense` on, both tensors are one run of `run` bytes.
void copy_axis(const Tensor& from, const std::byte* source, const Tensor& to, std::byte* target, std::size_t axis,
               std::size_t dense, std::size_t run) {
  if (axis == dense) {
    std::memmove(target, source, run);
    return;
  }
  for (std::int64_t i = 0; i < from.shape()[axis]; ++i)
    copy_axis(from, source + (i * from.strides()[axis]), to, target + (i * to.strides()[axis]), axis + 1, dense, run);
}

}

Tensor::Tensor(DType dtype, const Shape& shape, MemorySpace space)
    : dtype_(dtype), shape_(shape), strides_(packed_strides(dtype, shape)), space_(space) {
  std::shared_ptr<std::byte> memory = allocate_in(space, bytes());
  data_ = memory.get();
  owner_ = std::move(memory);
}

Tensor Tensor::view(DType dtype, const Shape& shape, void* data, const Shape& strides, Owner owner, MemorySpace space) {
  Tensor tensor;
  tensor.space_ = space;
  tensor.dtype_ = dtype;
  tensor.shape_ = shape;
  tensor.strides_ = packed_strides(dtype, shape);
  tensor.data_ = static_cast<std::byte*>(data);
  tensor.owner_ = std::move(owner);
  if (data == nullptr && tensor.elements() > 0) refuse("a tensor of shape {} needs memory, not null", to_string(shape));
  if (strides.empty()) return tensor;
  if (strides.size() != shape.size())
    refuse("a tensor of shape {} needs {} strides, not {}", to_string(shape), shape.size(), strides.size());
  tensor.strides_ = strides;
  return tensor;
}

Tensor Tensor::of(DType dtype, const Shape& shape, std::span<const double> numbers) {
  if (numbers.size() != 1 && std::cmp_not_equal(numbers.size(), shape.elements()))
    refuse("{} numbers do not fill the shape {}; give {}, or one for all", numbers.size(), to_string(shape),
           shape.elements());
  Tensor tensor(dtype, shape);
  with_element(dtype, [&]<class T>(T /*zero*/) {
    const auto convert = [&](double number) { return saturated<T>(dtype == DType::boolean ? number != 0 : number); };
    if (numbers.size() == 1) {
      std::ranges::fill(tensor.values<T>(), convert(numbers[0]));
    } else {
      std::ranges::transform(numbers, tensor.values<T>().begin(), convert);
    }
  });
  return tensor;
}

void Tensor::check_values(std::size_t element_size) const {
  if (element_size != size_of(dtype_))
    fail("{} cannot be read as elements of {} bytes; use numbers()", to_string(type()), element_size);
  if (!is_packed()) fail("a strided tensor has no flat list of values; use packed()");
}

void Tensor::fail_on_device() const { fail_unreadable(type(), space_); }

std::vector<double> Tensor::numbers() const {
  const Tensor dense = packed();
  std::vector<double> result(elements());
  with_element(dtype_, [&]<class T>(T /*zero*/) {
    std::ranges::transform(dense.values<T>(), result.begin(), [](T value) { return static_cast<double>(value); });
  });
  return result;
}

bool Tensor::is_packed() const {
  auto stride = static_cast<std::int64_t>(size_of(dtype_));
  for (std::size_t axis = shape_.size(); axis-- > 0; stride *= shape_[axis])
    if (shape_[axis] != 1 && strides_[axis] != stride) return elements() == 0;
  return true;
}

Tensor packed_copy(const Tensor& tensor, MemorySpace space) {
  Tensor copy(tensor.dtype(), tensor.shape(), space);
  tensor.copy_to(copy);
  return copy;
}

Tensor Tensor::packed() const { return is_packed() ? *this : packed_copy(*this, space_); }

Tensor Tensor::to(MemorySpace space) const { return space == space_ ? *this : packed_copy(*this, space); }

Tensor Tensor::reshaped(const Shape& shape) const {
  if (shape.elements() != shape_.elements())
    fail("{} cannot take the shape {}, which has another number of elements", to_string(type()), to_string(shape));
  const Tensor dense = packed();
  return view(dtype_, shape, dense.data_, {}, dense.owner_, space_);
}

Tensor Tensor::slice(std::int64_t first, std::int64_t count) const {
  if (shape_.empty() || first < 0 || count < 0 || count > shape_[0] - first)
    fail("{} has no {} entries from {} on", to_string(type()), count, first);
  Tensor part = *this;
  part.shape_[0] = count;
  part.data_ += first * strides_[0];
  return part;
}

void Tensor::copy_to(const Tensor& target) const {
  if (dtype_ != target.dtype_ || shape_ != target.shape_)
    refuse("{} cannot be copied into {}; give memory of the same type", to_string(type()), to_string(target.type()));
  if (elements() == 0) return;
  if (space_.is_device() || target.space_.is_device()) return copy_with_device(*this, target);
  std::size_t dense = shape_.size();
  auto run = static_cast<std::int64_t>(size_of(dtype_));
  while (dense > 0 && strides_[dense - 1] == run && target.strides_[dense - 1] == run) run *= shape_[--dense];
  copy_axis(*this, data_, target, target.data_, 0, dense, static_cast<std::size_t>(run));
}

bool Tensor::operator==(const Tensor& other) const {
  if (dtype_ != other.dtype_ || shape_ != other.shape_) return false;
  return elements() == 0 || std::memcmp(to({}).packed().data_, other.to({}).packed().data_, bytes()) == 0;
}

}
