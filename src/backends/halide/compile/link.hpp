#pragma once

#include <Halide.h>

#include <vector>

#include "skerry/backend.hpp"

namespace skerry::halide {

/// Generates machine code for the modules, and links it into one shared object with `ld`, or with `ld.lld` for
/// another architecture.
Bytes link_shared_object(const std::vector<Halide::Module>& modules);

}  // namespace skerry::halide
