#pragma once

#include <cstdint>
#include <span>

#include "skerry/backend.hpp"

namespace skerry::halide {

/// Links position-independent ELF object files, for x86-64 or arm64, into a shared object for `dlopen`. What they
/// define is bound within it, since every island's kernels have the same names; the rest is imported. It takes what
/// LLVM emits for kernels, and throws on anything else, such as constructors or thread-local data.
Bytes link_shared_object(std::span<const std::span<const std::uint8_t>> objects);

/// How many this process has linked, for tests.
std::int64_t shared_objects_linked();

}  // namespace skerry::halide
