#pragma once

#include <Halide.h>

#include <vector>

#include "skerry/backend.hpp"

namespace skerry::halide {

/// Links object files into one shared object with `ld`, or with `ld.lld` for another architecture.
Bytes link_shared_object(const std::vector<Halide::Buffer<std::uint8_t>>& objects, const Halide::Target& target);

}  // namespace skerry::halide
