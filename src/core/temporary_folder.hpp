#pragma once

#include <csignal>
#include <string>
#include <string_view>

namespace skerry {

/// While it lives, a write of this thread that exceeds `ulimit -f` fails with EFBIG. Otherwise SIGXFSZ would end the
/// process, whose signal handlers are not a library's to set.
class FileSizeSignalBlock {
 public:
  FileSizeSignalBlock();
  FileSizeSignalBlock(const FileSizeSignalBlock&) = delete;
  FileSizeSignalBlock& operator=(const FileSizeSignalBlock&) = delete;
  ~FileSizeSignalBlock();

 private:
  sigset_t signal_{};
  sigset_t mask_before_{};
};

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
  FileSizeSignalBlock signal_block_;
  std::string parent_;
  std::string path_;
};

}  // namespace skerry
