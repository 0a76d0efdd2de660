#pragma once

#include <string>

namespace skerry {

/// The linker's hash of the program or library that holds this address. Empty if it has none.
std::string build_id(const void* address);

}  // namespace skerry
