#pragma once

#include "backends/halide/compile/pixels.hpp"

namespace skerry::halide {

/// Buffers whose names start with this stay in the cache, and are not prefetched.
inline constexpr const char* table_prefix = "table";

/// `value`. Meanwhile, element i of row y of a plane is brought into the cache.
Expr with_prefetch(const Halide::Target& target, const Halide::Parameter& plane, const Expr& i, const Expr& y,
                   const Expr& value);

/// Makes loops prefetch what `with_prefetch` names, and what lies a little further along the other buffers that
/// they read and write. The hardware prefetcher stops at the end of each page.
void add_prefetches(Halide::Pipeline& pipeline, const Halide::Target& target);

}  // namespace skerry::halide
