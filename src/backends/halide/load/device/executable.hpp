#pragma once

#include "core/device_backend.hpp"

namespace skerry::halide {

/// Loads what the backend `halide` compiled for this kind of target, and has the driver build its kernels.
std::unique_ptr<DeviceExecutable> load_device_island(const Target& target, const Island& island, const Bytes& code);

}  // namespace skerry::halide
