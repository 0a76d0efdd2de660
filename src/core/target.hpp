#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace skerry {

/// Where fused kernels run.
struct Target {
  enum class Api : std::uint8_t { cpu, opencl, cuda };

  /// From "cpu", "opencl", "cuda:1" and the like.
  static Target parse(std::string_view text);
  bool is_device() const { return api != Api::cpu; }
  const std::string& api_name() const;
  /// A device's has its number.
  std::string name() const;

  Api api = Api::cpu;
  int device = 0;
};

}  // namespace skerry
