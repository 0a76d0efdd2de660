#pragma once

#include <memory>

#include "skerry/backend.hpp"

namespace skerry::halide {

/// Loads what the backend `halide` compiled. This needs neither libHalide nor a linker.
std::unique_ptr<Executable> load_program(const Island& island, const Bytes& code);

}  // namespace skerry::halide
