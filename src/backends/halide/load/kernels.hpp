#pragma once

#include <memory>
#include <vector>

#include "backends/halide/load/program.hpp"

namespace skerry::halide {

/// A program's machine code, loaded into the process.
class Kernels {
 public:
  explicit Kernels(const Program& program);

  /// Runs one strip of a pass, and throws what Halide's runtime reports.
  void call(std::size_t pass, void** arguments) const;

 private:
  std::unique_ptr<void, int (*)(void*)> library_;
  std::vector<int (*)(void**)> entries_;
};

}  // namespace skerry::halide
