#include "claims.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <optional>

#include "skerry/error.hpp"

namespace skerry::cli {
namespace {

namespace fs = std::filesystem;

fs::path canonical_form(const std::string& path) {
  std::error_code error;
  fs::path canonical = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : canonical;
}

/// Whether a file in a folder of pictures is plainly none of them.
bool is_earlier_output(const fs::path& file) {
  constexpr std::array extensions{".json", ".jsonl", ".ndjson", ".txt", ".log"};
  return std::ranges::count(extensions, file.extension().string()) > 0;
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

void Claims::check(const std::string& path, const std::string& who) const {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status)) throw UsageError(fmt::format("{}: {} is a folder; name a file", who, path));
  // Writing to a terminal, a pipe or /dev/null replaces nothing.
  if (fs::is_other(status)) return;
  const fs::path file = canonical_form(path);
  const std::string* owner = owner_of(file);
  if (fs::exists(status) && !is_earlier_output(file))
    for (fs::path folder = file; owner == nullptr && folder.has_relative_path();)
      owner = owner_of(folder = folder.parent_path());
  if (owner != nullptr)
    throw UsageError(fmt::format("{}: writing {} would overwrite {}; choose another name", who, path, *owner));
}

void Claims::claim(const std::string& path, const std::string& who) {
  check(path, who);
  record(canonical_form(path), "the file of " + who);
}

}
