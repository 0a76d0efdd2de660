// One repository's part of a cache, laid out and locked as `huggingface_hub` does it:
//
//   models--OWNER--REPO/blobs/HASH              a file's contents; HASH.incomplete while they come
//                       snapshots/COMMIT/FILE   a link to its blob, or the file itself
//                       .no_exist/COMMIT/FILE   empty; the commit has no such file
//                       refs/REVISION           the commit that a branch or a tag was last seen at
//                       .seen/REVISION          all that Skerry has seen it at, one a line, the newest last
//   .locks/models--OWNER--REPO/HASH.lock        held by whoever writes that blob
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/hub/address.hpp"

namespace skerry::io::hub {

class Repository {
 public:
  Repository(const std::filesystem::path& cache, const Address& address);

  /// The newest commit of that revision whose snapshot has the file. So a branch that has moved hides no file.
  std::optional<std::string> commit_with(const std::string& revision, const std::filesystem::path& file) const;
  std::filesystem::path snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }
  std::filesystem::path absent_files(const std::string& commit) const { return folder_ / ".no_exist" / commit; }
  std::filesystem::path blob(const std::string& name) const { return folder_ / "blobs" / name; }
  std::filesystem::path lock_file(const std::string& name) const { return locks_ / (name + ".lock"); }

  /// Makes its folders. Gives false if they cannot be written.
  bool prepare() const;
  /// Each of these takes effect at one stroke, and throws a `filesystem_error` if it fails.
  void link(const std::string& commit, const std::filesystem::path& file, const std::filesystem::path& blob) const;
  void mark_absent(const std::string& commit, const std::filesystem::path& file) const;
  void set_commit(const std::string& revision, const std::string& commit) const;

 private:
  /// The newest last.
  std::vector<std::string> commits_of(const std::string& revision) const;

  std::filesystem::path folder_;
  std::filesystem::path locks_;
};

/// Waits for other threads and processes, `huggingface_hub`'s too. A killed process lets go of it.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// False on a file system without locks, and for another user's lock that cannot be opened.
  bool held() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

/// The path with an ending that no other thread or process gives it.
std::filesystem::path with_unique_ending(const std::filesystem::path& path);

}  // namespace skerry::io::hub
