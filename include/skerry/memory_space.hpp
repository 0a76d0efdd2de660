#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "skerry/error.hpp"

namespace SKERRY_API skerry {

/// Where the elements of an image or a tensor lie: with the processor, which is the default, or on a device.
struct MemorySpace {
  enum class Api : std::uint8_t { cpu, opencl, cuda };

  /// From the name of a target: "cpu", "opencl", "cuda:1" and the like.
  static MemorySpace parse(std::string_view text);
  bool is_device() const { return api != Api::cpu; }
  const std::string& api_name() const;
  /// A device's has its number.
  std::string name() const;
  /// Waits for all that any code has started on a CUDA device. Call it before Skerry gets memory that a kernel of yours
  /// writes, and before you let go of a result that one reads. Skerry has finished writing what it gives.
  void synchronize() const;

  bool operator==(const MemorySpace&) const = default;

  Api api = Api::cpu;
  int device = 0;
};

}  // namespace skerry
