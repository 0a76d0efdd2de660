#pragma once

#include <memory>

#include "backends/halide/load/program.hpp"

namespace skerry::halide {

using CallKernel = std::function<void(std::size_t pass, void** arguments)>;

/// The passes of an island, whatever runs their kernels.
class Passes {
 public:
  Passes(const Island& island, std::vector<Pass> passes);

  const Pass& operator[](std::size_t pass) const { return passes_[pass]; }
  void run(Call& call, const CallKernel& kernels) const;

 private:
  const Island& island_;
  std::vector<Pass> passes_;
  /// The values that one pass leaves for another, and that nothing outside reads.
  std::vector<int> between_passes_;
};

/// Loads what the backend `halide` compiled. This needs neither libHalide nor a linker.
std::unique_ptr<Executable> load_program(const Island& island, const Bytes& code);

/// The same with kernels that run elsewhere, as under an emulator.
std::unique_ptr<Executable> load_passes(const Island& island, std::vector<Pass> passes, CallKernel kernels);

}  // namespace skerry::halide
