#pragma once

#include <limits>
#include <string>

namespace skerry {

/// Reads a file, or its first `most` bytes. An error gives the cause; the caller names the file.
std::string read_bytes(const std::string& file, std::size_t most = std::numeric_limits<std::size_t>::max());

}  // namespace skerry
