#pragma once

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <system_error>

#include "core/fail.hpp"

namespace skerry {

/// For a library that reads or writes by path only. The file is removed with this object.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view extension, std::string_view bytes = {}) {
    const char* folder = std::getenv("TMPDIR");
    path_ = fmt::format("{}/skerry-XXXXXX{}", folder && *folder ? folder : P_tmpdir, extension);
    const int descriptor = mkstemps(path_.data(), static_cast<int>(extension.size()));
    if (descriptor >= 0 && close(descriptor) == 0 && (std::ofstream(path_, std::ios::binary) << bytes << std::flush))
      return;
    const std::string cause = std::generic_category().message(errno);
    if (descriptor >= 0) unlink(path_.c_str());
    fail("cannot write '{}': {}; set TMPDIR to another folder", path_, cause);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace skerry
