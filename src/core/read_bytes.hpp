#pragma once

#include <string>

namespace skerry {

/// Reads a whole file. An error gives the cause; the caller names the file.
std::string read_bytes(const std::string& file);

}  // namespace skerry
