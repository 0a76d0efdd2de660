#pragma once

#include <memory>
#include <vector>

#include "backends/halide/load/island_code.hpp"

namespace skerry::halide {

/// An island's machine code, loaded into the process.
class Kernels {
 public:
  explicit Kernels(const IslandCode& compiled);

  /// Runs one strip of a sweep, and throws what Halide's runtime reports.
  void call(std::size_t sweep, void** arguments) const;

 private:
  std::unique_ptr<void, int (*)(void*)> library_;
  std::vector<int (*)(void**)> entries_;
};

}  // namespace skerry::halide
