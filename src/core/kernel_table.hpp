// Backends that are a table of plain kernels, and run an island op by op.
#pragma once

#include <memory>
#include <string>

#include "skerry/backend.hpp"

namespace skerry {

/// Adds a kernel to the table of this name, which is a backend that runs an island's ops one by one.
/// `opencv`, `native` and `user` are such tables. Of an op's kernels, the last added that supports a use runs it.
/// It returns a value so that a file can add its kernels in a static initialiser.
bool add_kernel(const std::string& table, Kernel kernel);

/// Whether a backend is such a table. It can then skip some of an island's ops and run the others.
bool runs_op_by_op(const Backend& backend);

/// Memory for a kernel's output: an image or tensor of known size, or else empty data.
Data allocate_output(const Type& type, MemorySpace space = {});

/// Whether there is nothing to compute from: skipped data, or a region without area.
inline bool unusable(const Data& data) {
  return data.empty() || (data.kind() == Kind::region && !data.region().valid());
}
/// Whether an op's kernel is left out for these inputs, and its output skipped.
bool skips(const Operation& operation, std::span<const Data> inputs);

}  // namespace skerry
