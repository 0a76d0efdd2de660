#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skerry/error.hpp"

namespace SKERRY_API skerry {

/// Something that fused kernels can run on.
struct DeviceInfo {
  /// The value of `CompileOptions::target` that picks it, such as "opencl:0".
  std::string target;
  std::string name;
  /// In bytes.
  std::int64_t memory = 0;
};

/// The processor, and then this machine's OpenCL and CUDA devices.
std::vector<DeviceInfo> devices();

/// Throws a `UsageError` with the reason unless kernels can run on this target here.
void check_target(const std::string& target);

}  // namespace skerry
