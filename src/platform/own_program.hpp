#pragma once

#include <filesystem>

namespace skerry {

/// The executable that this process runs. Empty if that cannot be told.
inline std::filesystem::path own_program() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

}  // namespace skerry
