// Runs a compiled island: its sweeps in order, with memory for the values between them.

#pragma once

#include <memory>

#include "backends/halide/load/island_code.hpp"
#include "backends/halide/load/tables.hpp"

namespace skerry::halide {

using CallKernel = std::function<void(std::size_t sweep, void** arguments)>;
/// Gives the memory for a value that only passes between sweeps.
using Allocate = std::function<Data(const Type&)>;

/// The sweeps of an island, whatever runs their kernels.
class SweepSequence {
 public:
  SweepSequence(const Island& island, std::vector<Sweep> sweeps);

  const Sweep& operator[](std::size_t sweep) const { return sweeps_[sweep]; }
  void run(Call& call, const CallKernel& kernels, const Allocate& allocate) const;

 private:
  /// A value that only passes between sweeps.
  struct Temporary {
    int value;
    std::size_t first_sweep;
    std::size_t last_sweep;
  };

  const Island& island_;
  std::vector<Sweep> sweeps_;
  std::vector<Temporary> temporaries_;
  std::vector<const MakeTables*> table_makers_;
};

/// Loads what the backend `halide` compiled. This needs no libHalide.
std::unique_ptr<Executable> load_island(const Island& island, const Bytes& code);

/// The same with kernels that run elsewhere, as under an emulator.
std::unique_ptr<Executable> load_sweeps(const Island& island, std::vector<Sweep> sweeps, CallKernel kernels);

}  // namespace skerry::halide
