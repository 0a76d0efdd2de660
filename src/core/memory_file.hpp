#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <system_error>

#include "core/fail.hpp"

namespace skerry {

/// A file in memory, for a library that reads or writes by path only.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {}) : descriptor_(memfd_create("skerry", MFD_CLOEXEC)) {
    if (descriptor_ >= 0 && (std::ofstream(path(), std::ios::binary) << bytes << std::flush)) return;
    const std::string cause = std::generic_category().message(errno);
    close(descriptor_);
    fail("cannot make a file in memory: {}", cause);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_;
};

}  // namespace skerry
