#include "io/sinks/input_files.hpp"

#include <sys/stat.h>

#include <filesystem>

#include "io/sources/sources.hpp"

namespace skerry::io {

namespace fs = std::filesystem;

namespace {

/// Those that a list names, or that the links within a folder lead to.
std::vector<fs::path> files_elsewhere(const std::string& input) {
  std::vector<fs::path> files;
  if (is_list_file(input))
    for (const std::string& name : listed_pictures(input)) files.push_back(fs::path(input).parent_path() / name);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(input, fs::directory_options::skip_permission_denied, error), end;
       entry != end; entry.increment(error))
    if (entry->is_symlink(error)) files.push_back(entry->path());
  return files;
}

}

bool InputFiles::include(const std::string& path) {
  struct stat status{};
  if (input_.empty() || stat(path.c_str(), &status) != 0) return false;
  std::error_code missing;
  for (fs::path part = fs::canonical(path, missing); part.has_relative_path(); part = part.parent_path())
    if (fs::equivalent(part, input_, missing)) return true;
  if (!listed_) {
    listed_.emplace();
    for (const fs::path& name : files_elsewhere(input_))
      if (struct stat own{}; stat(name.c_str(), &own) == 0) listed_->emplace(own.st_dev, own.st_ino);
  }
  return listed_->contains({status.st_dev, status.st_ino});
}

}
