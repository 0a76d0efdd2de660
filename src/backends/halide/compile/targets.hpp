#pragma once

#include <Halide.h>

#include "core/machine.hpp"

namespace skerry::halide {

/// This very processor, unless HL_TARGET names another.
Halide::Target kernel_target();
Halide::Target kernel_target(const Machine& machine);

/// See `CodeGenerator::cache_key`.
std::string key_of_code(const Island& island);

}  // namespace skerry::halide
