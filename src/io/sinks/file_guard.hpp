#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace skerry::io {

/// Knows who reads and who writes which file, by any of its paths, so that no output replaces an input or another
/// output. `who` is the output as messages name it, such as "the results". Any thread may use it.
class FileGuard {
 public:
  /// `what` is as in "a file of the pipeline".
  void protect(const std::string& path, const std::string& what);
  /// Protects what `open` takes, with the files that it holds, lists or links to. It refuses one that is claimed.
  void protect_input(const std::string& input);

  /// Throws a `UsageError` if the file is protected or claimed. "-" is standard output.
  void check(const std::string& path, const std::string& who);
  /// The same, and then nobody else may write it.
  void claim(const std::string& path, const std::string& who);
  /// The same for a file that holds no pictures. It may not be named like one, since that is mostly an input whose
  /// option has lost its value.
  void claim_for_data(const std::string& path, const std::string& who);
  /// For a file that replaces none: gives `wanted`, or else its first numbered form that is free, and makes its folder.
  /// `open` must make the partial file, which then holds the name. If another run was as quick, it is called again.
  std::string open_new(const std::string& wanted, const std::string& who,
                       const std::function<void(const std::string&)>& open);
  /// Removes a folder if it is empty, but never between its making and the opening of a file in it.
  void remove_empty_folder(const std::string& folder);
  bool is_claimed(const std::string& path);
  /// Whether the job reads that file, or one of its inputs leads to it.
  bool is_protected(const std::string& path);

 private:
  /// A file that exists is known by its device and inode as well as by its path.
  using Key = std::variant<std::string, std::pair<dev_t, ino_t>>;
  struct Owner {
    std::string what;
    bool writes = false;
    std::filesystem::path file = {};
  };
  const Owner* owner_of(const std::filesystem::path& path) const;
  void record(const std::string& path, Owner owner);
  void search_inputs();

  std::recursive_mutex mutex_;
  std::map<Key, Owner> owners_;
  /// The folders that `open_new` is at work in, each with a slash at its end.
  std::multiset<std::string> busy_folders_;
  bool any_claimed_ = false;
  /// Inputs are searched for the files that they lead to only once an output would replace something.
  std::vector<std::string> unsearched_;
  /// Who has standard output.
  std::string printer_;
};

/// Throws a `UsageError` that says what `who` takes instead.
void refuse_url(const std::string& path, const std::string& who);

}
