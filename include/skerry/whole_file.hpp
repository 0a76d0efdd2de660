#pragma once

// Internal: for the program's own files.

#include <memory>
#include <string>
#include <string_view>

#include "skerry/error.hpp"

namespace SKERRY_API skerry {

/// A file that is written as Skerry's own outputs are: it gets its name when it is finished, and until then an earlier
/// file of that name stays as it is. "-", a device and a pipe are written directly.
class WholeFile {
 public:
  virtual ~WholeFile() = default;

  virtual void write(std::string_view bytes) = 0;
  /// Throws if any write has failed.
  virtual void finish() = 0;
};

std::unique_ptr<WholeFile> create_file(const std::string& path);

}  // namespace skerry
