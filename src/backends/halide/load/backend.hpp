#pragma once

#include "backends/halide/load/device/executable.hpp"
#include "backends/halide/load/executable.hpp"
#include "core/machine.hpp"

namespace skerry::halide {

/// The half of the backend `halide` that the runtime-only library has too.
class LoadingBackend : public CodeGenerator, public DeviceBackend {
 public:
  std::string name() const final { return "halide"; }
  std::unique_ptr<Executable> load(const Island& island, const Bytes& code) const final {
    return load_island(island, code);
  }
  std::unique_ptr<DeviceExecutable> load_on(const Target& target, const Island& island, const Bytes& code) const final {
    return load_device_island(target, island, code);
  }
};

}  // namespace skerry::halide
