#include "claims.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "skerry/error.hpp"

namespace skerry::cli {
namespace {

namespace fs = std::filesystem;

fs::path canonical_form(const std::string& path) {
  std::error_code error;
  fs::path canonical = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : canonical;
}

std::optional<std::pair<dev_t, ino_t>> inode_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}

const std::string* Claims::owner_of(const fs::path& path) const {
  auto found = owners_.find(path.string());
  if (const auto inode = inode_of(path); inode && found == owners_.end()) found = owners_.find(*inode);
  return found == owners_.end() ? nullptr : &found->second;
}

void Claims::record(const fs::path& path, const std::string& owner) {
  owners_.emplace(path.string(), owner);
  if (const auto inode = inode_of(path)) owners_.emplace(*inode, owner);
}

void Claims::protect(const std::string& path, const std::string& what) { record(canonical_form(path), what); }

void Claims::claim(const std::string& path, const std::string& who) {
  const fs::path file = canonical_form(path);
  std::error_code ignored;
  const fs::file_status status = fs::status(file, ignored);
  if (fs::is_directory(status)) throw UsageError(fmt::format("{}: {} is a folder; name a file", who, path));
  // Writing to a terminal or to /dev/null replaces nothing.
  if (fs::is_character_file(status)) return;
  if (const std::string* owner = owner_of(file))
    throw UsageError(fmt::format("{}: writing {} would overwrite {}; choose another name", who, path, *owner));
  // A folder's pictures are inputs. What an earlier run left there in another form is not.
  const fs::path extension = file.extension();
  if (fs::exists(status) && extension != ".json" && extension != ".jsonl" && extension != ".mp4") {
    for (fs::path folder = file; folder.has_relative_path();)
      if (const std::string* owner = owner_of(folder = folder.parent_path()))
        throw UsageError(fmt::format("{}: {} is a file of {}; write to another folder", who, path, *owner));
  }
  record(file, "the file of " + who);
}

}
