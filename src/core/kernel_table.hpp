#pragma once

#include <memory>
#include <string>

#include "skerry/backend.hpp"

namespace skerry {

/// Adds a kernel to the table of this name, which is a backend that runs an island's ops one by one.
/// `opencv`, `native` and `user` are such tables. Of an op's kernels, the last added that supports a use runs it.
/// It returns a value so that a file can add its kernels in a static initialiser.
bool add_kernel(const std::string& table, Kernel kernel);

/// Memory for a kernel's output: an image or tensor of known size, or else empty data.
Data allocate_output(const Type& type);

}  // namespace skerry
