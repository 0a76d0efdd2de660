// Separates a device sweep's kernels from the host code that launches them.

#pragma once

#include <Halide.h>

#include <string>

namespace skerry::halide {

/// A sweep for a device, in its two parts.
struct SplitModule {
  /// It calls none of Halide's runtimes for devices, and makes the requests of `load/device/requests.hpp` instead.
  Halide::Module host;
  /// OpenCL C or PTX.
  std::string device_code;
};

SplitModule split_module(const Halide::Module& module);

}  // namespace skerry::halide
