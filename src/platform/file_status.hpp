#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace skerry {

/// Times are in ns.
struct FileStatus {
  std::int64_t size = 0;
  std::int64_t changed = 0;
  /// Not every file system knows it.
  std::optional<std::int64_t> created;
};

/// Nothing for a link, or anything else but a regular file.
std::optional<FileStatus> file_status(const std::filesystem::path& path);

}  // namespace skerry
