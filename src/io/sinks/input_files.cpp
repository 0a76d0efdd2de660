#include "io/sinks/input_files.hpp"

#include <sys/stat.h>

#include <filesystem>

#include "io/sources/sources.hpp"

namespace skerry::io {

namespace fs = std::filesystem;

bool InputFiles::include(const std::string& path) {
  struct stat status{};
  if (input_.empty() || stat(path.c_str(), &status) != 0) return false;
  std::error_code missing;
  for (fs::path part = fs::canonical(path, missing); part.has_relative_path(); part = part.parent_path())
    if (fs::equivalent(part, input_, missing)) return true;
  if (!is_list_file(input_)) return false;
  if (!listed_) {
    listed_.emplace();
    for (const std::string& name : listed_pictures(input_))
      if (struct stat own{}; stat((fs::path(input_).parent_path() / name).c_str(), &own) == 0)
        listed_->emplace(own.st_dev, own.st_ino);
  }
  return listed_->contains({status.st_dev, status.st_ino});
}

}
