#pragma once

#include <memory>

#include "backends/halide/load/program.hpp"

namespace skerry::halide {

/// Loads what the backend `halide` compiled. This needs neither libHalide nor a linker.
std::unique_ptr<Executable> load_program(const Island& island, const Bytes& code);

/// The same with kernels that run elsewhere, as under an emulator.
using CallKernel = std::function<void(std::size_t pass, void** arguments)>;
std::unique_ptr<Executable> load_passes(const Island& island, std::vector<Pass> passes, CallKernel kernels);

}  // namespace skerry::halide
