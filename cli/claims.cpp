#include "claims.hpp"

#include <fmt/core.h>
#include <strings.h>
#include <sys/stat.h>

#include <algorithm>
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

bool has_extension(const fs::path& file, std::initializer_list<const char*> extensions) {
  return std::ranges::any_of(extensions,
                             [&](const char* each) { return strcasecmp(each, file.extension().c_str()) == 0; });
}

/// Whether a file in a folder of pictures is plainly none of them.
bool is_earlier_output(const fs::path& file) {
  return has_extension(file, {".json", ".jsonl", ".ndjson", ".txt", ".log"});
}

bool holds(const std::string& path, std::string_view field) { return path.find(field) != std::string::npos; }
bool is_series(const std::string& path) {
  return holds(path, "{frame}") || holds(path, "{index}") || holds(path, "{id}");
}

std::optional<std::pair<dev_t, ino_t>> inode_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}

bool is_pattern(const std::string& path) { return holds(path, "{source}") || is_series(path); }

const std::string* Claims::owner_of(const fs::path& path) const {
  auto found = owners_.find(path.string());
  if (const auto inode = inode_of(path); inode && found == owners_.end()) found = owners_.find(*inode);
  return found == owners_.end() ? nullptr : &found->second;
}

void Claims::record(const fs::path& path, const std::string& owner) {
  owners_.emplace(path.string(), owner);
  if (const auto inode = inode_of(path)) owners_.emplace(*inode, owner);
}

void Claims::protect(const std::string& path, const std::string& what) {
  record(canonical_form(path == "-" ? "/dev/stdin" : path), what);
}

void Claims::check(const std::string& path, const std::string& who) const {
  if (path == "-") {
    if (!printer_.empty())
      throw UsageError(fmt::format("{} and {} both go to standard output; give one of them a file", printer_, who));
    return check("/dev/stdout", who);
  }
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
  if (path == "-") printer_ = who;
  record(canonical_form(path == "-" ? "/dev/stdout" : path), "the file of " + who);
}

void Claims::claim_no_picture(const std::string& path, const std::string& who) {
  claim(path, who);
  if (has_extension(path, {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".mp4", ".mov", ".mkv",
                           ".avi", ".webm"}))
    throw UsageError(
        fmt::format("{}: {} is a name for a picture or a video, and this is neither; choose another name", who, path));
}

std::function<void(const std::string&)> Claims::guard(const std::string& pattern, const std::string& who) {
  if (!is_pattern(pattern)) return {};
  // Two series of frames that collide do so at their first file, so memory need not grow with the others.
  return [this, who, series = is_series(pattern), claiming = true](const std::string& path) mutable {
    if (!claiming) return check(path, who);
    claim(path, who);
    claiming = !series;
  };
}

}
