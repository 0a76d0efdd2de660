#pragma once

namespace skerry {

/// IEEE's 16-bit float, for storage. GCC 12 has `_Float16` in C++ only on x86.
#ifdef __aarch64__
using Half = __fp16;
#else
using Half = _Float16;
#endif

}  // namespace skerry
