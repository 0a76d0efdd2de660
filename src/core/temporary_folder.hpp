#pragma once

#include <string>
#include <string_view>

#include "platform/write_signals.hpp"

namespace skerry {

/// A private folder under TMPDIR, for a library or a tool that takes only paths. It is removed with this object, which
/// must stay on one thread. Its failures are never a `UsageError`, since there may be room again later.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string operator/(std::string_view name) const;
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;
  /// For a file that something else should have written.
  std::string read(std::string_view name) const;
  /// The end of a message about a failure that a full folder would explain.
  std::string advice() const;

 private:
  WriteSignalsHeld signals_held_;
  std::string parent_;
  std::string path_;
};

}  // namespace skerry
