#pragma once

#include <span>
#include <string>

namespace skerry {

/// A file in memory, for a reader that takes only paths. No folder need be writable, or allow programs to run.
class MemoryFile {
 public:
  /// `what` names the bytes in an error.
  MemoryFile(const char* what, std::span<const std::byte> bytes);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  /// No other file of this process has had it.
  const std::string& path() const { return path_; }

 private:
  int descriptor_ = -1;
  std::string path_;
};

}  // namespace skerry
