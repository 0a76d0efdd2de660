#pragma once

#include "skerry/memory_space.hpp"

namespace skerry {

/// Where fused kernels run, which is where their data lies.
using Target = MemorySpace;

}  // namespace skerry
