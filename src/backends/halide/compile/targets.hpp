// Halide's target for a processor or a device, and the part of the cache key that follows from it.

#pragma once

#include <Halide.h>

#include "core/machine.hpp"
#include "core/target.hpp"

namespace skerry::halide {

/// This very processor, unless HL_TARGET names another.
Halide::Target kernel_target();
Halide::Target kernel_target(const Machine& machine);
Halide::Target with_device(Halide::Target host, Target::Api api);

/// See `CodeGenerator::cache_key`.
std::string key_of_code(const Island& island);

}  // namespace skerry::halide
