#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <variant>

namespace skerry::cli {

/// Whether a name for `save` stands for several files.
bool is_pattern(const std::string& path);

/// Who reads and writes which file, by any of its paths, so that no output replaces an input or another output.
/// The Python package uses it too.
class Claims {
 public:
  /// `what` is as in "the pipeline file". A folder stands for the files in it.
  void protect(const std::string& path, const std::string& what);
  /// Throws a `UsageError` if the file is protected or claimed already. "-" is standard output.
  void check(const std::string& path, const std::string& who) const;
  /// The same, and then nobody else may write it.
  void claim(const std::string& path, const std::string& who);
  /// The same for a file that holds no pictures. It may not be named like one, since that is mostly an input whose
  /// option has lost its value, or one that a list names.
  void claim_no_picture(const std::string& path, const std::string& who);
  /// Claims the files of a pattern as they come, for `SaveOptions::before_open`. It refers to this object.
  std::function<void(const std::string&)> guard(const std::string& pattern, const std::string& who);

 private:
  /// A file that exists is known by its device and inode as well as by its path.
  using Key = std::variant<std::string, std::pair<dev_t, ino_t>>;
  const std::string* owner_of(const std::filesystem::path& path) const;
  void record(const std::filesystem::path& path, const std::string& owner);

  std::map<Key, std::string> owners_;
  /// Who has standard output.
  std::string printer_;
};

}
