#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <variant>

namespace skerry::cli {

/// Who reads and writes which file, by any of its paths, so that no output replaces an input or another output.
class Claims {
 public:
  /// `what` is as in "the pipeline file". A folder stands for the files in it.
  void protect(const std::string& path, const std::string& what);
  /// Throws a `UsageError` if the file is protected or claimed already.
  void check(const std::string& path, const std::string& who) const;
  /// The same, and then nobody else may write it.
  void claim(const std::string& path, const std::string& who);

 private:
  /// A file that exists is known by its device and inode as well as by its path.
  using Key = std::variant<std::string, std::pair<dev_t, ino_t>>;
  const std::string* owner_of(const std::filesystem::path& path) const;
  void record(const std::filesystem::path& path, const std::string& owner);

  std::map<Key, std::string> owners_;
};

}
