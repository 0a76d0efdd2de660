// How images and tensors reach a device's memory. The layer `gpu` provides it.
#pragma once

#include <functional>
#include <memory>

#include "skerry/data.hpp"

namespace skerry {

/// Rows of bytes to copy. One side, at least, is on the device.
struct RowCopy {
  struct Side {
    std::byte* address = nullptr;
    std::size_t pitch = 0;
    bool on_device = false;
  };

  Side from;
  Side to;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;

  std::size_t bytes() const { return row_bytes * rows; }
  bool packed() const { return rows == 1 || (from.pitch == row_bytes && to.pitch == row_bytes); }
};

/// Any thread may use it. Its addresses can be added to, but the processor cannot read through them.
class DeviceMemory {
 public:
  /// Throws a `UsageError` with the reason if the machine lacks the device.
  static DeviceMemory& of(MemorySpace space);
  /// For a static initialiser, which is why it returns a value.
  static bool provide(DeviceMemory& (*open)(MemorySpace));
  virtual ~DeviceMemory() = default;

  /// Pooled, and with room for one element of any type at least.
  virtual std::shared_ptr<std::byte> allocate(std::size_t bytes) = 0;
  /// The copy is complete when it returns.
  virtual void copy(const RowCopy& rows) = 0;
  virtual void synchronize() = 0;
};

std::shared_ptr<std::byte> allocate_in(MemorySpace space, std::size_t bytes);

/// `Tensor::copy_to`, for two tensors of one type of which one or both lie on a device.
void copy_with_device(const Tensor& from, const Tensor& to);

/// For the processor's attempt to read a value that lies on a device.
[[noreturn]] void fail_unreadable(const Type& type, MemorySpace space);

/// Whether this holds for the memory space of any image or tensor in the data.
bool lies_in(const Data& data, const std::function<bool(MemorySpace)>& test);

/// The addresses from a tensor's first byte to just past its last.
std::pair<std::byte*, std::byte*> extent_of(const Tensor& tensor);

}  // namespace skerry
