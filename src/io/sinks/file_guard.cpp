#include "io/sinks/file_guard.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <optional>

#include "io/paths.hpp"
#include "io/sinks/csv.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sources/referenced_files.hpp"
#include "io/sources/url.hpp"

namespace skerry::io {
namespace {

namespace fs = std::filesystem;

fs::path canonical_form(const std::string& path) {
  std::error_code error;
  fs::path canonical = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : canonical;
}

bool has_extension(const std::string& path, std::initializer_list<const char*> extensions) {
  return std::ranges::count(extensions, extension_of(path)) > 0;
}

/// Whether it begins as Skerry's results or summary do. Any other table among pictures is likely their labels.
bool is_own_table(const std::string& path) {
  std::string head(64, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  if (head.starts_with(utf8_mark)) head.erase(0, utf8_mark.size());
  return head.starts_with("source,frame,time,output,index,") || head.starts_with("source,feed,output,event,");
}

/// Whether a file in a folder of pictures may be replaced.
bool is_earlier_output(const std::string& path) {
  if (extension_of(path) == ".csv") return is_own_table(path);
  return has_extension(path, {".json", ".jsonl", ".ndjson", ".txt", ".log"});
}

/// By a file, a link or a partial file. Writing to a pipe replaces nothing.
bool is_taken(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  return (fs::exists(status) && !fs::is_other(status)) || fs::exists(path + ".partial", ignored);
}

std::optional<std::pair<dev_t, ino_t>> inode_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}

void refuse_url(const std::string& path, const std::string& who) {
  if (!scheme_of(path).empty())
    refuse(
        "{}: {} is a URL, and only the path of a local file can be given here; write a file or a pipe, and send that",
        who, without_passwords(path));
}

const FileGuard::Owner* FileGuard::owner_of(const fs::path& path) const {
  if (const auto found = owners_.find(path.string()); found != owners_.end()) return &found->second;
  const auto inode = inode_of(path);
  const auto found = inode ? owners_.find(*inode) : owners_.end();
  // The inode of a file that has been replaced or removed soon goes to another.
  return found != owners_.end() && inode_of(found->second.file) == inode ? &found->second : nullptr;
}

void FileGuard::record(const std::string& path, Owner owner) {
  owner.file = canonical_form(path);
  if (const auto inode = inode_of(owner.file); inode && owner_of(owner.file) == nullptr)
    owners_.insert_or_assign(*inode, owner);
  owners_.emplace(owner.file.string(), owner);
}

void FileGuard::protect(const std::string& path, const std::string& what) {
  const std::scoped_lock lock(mutex_);
  record(path, {what});
}

void FileGuard::protect_input(const std::string& input) {
  if (input.empty()) return;
  const std::string path = input == "-" ? "/dev/stdin" : input;
  const std::scoped_lock lock(mutex_);
  if (std::error_code ignored; any_claimed_ && !fs::is_other(path, ignored) && is_claimed(path))
    refuse("{}: it is an output of this job, so it cannot be an input too; read it with another job", input);
  record(path, {"an input"});
  unsearched_.push_back(input);
}

bool FileGuard::is_claimed(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const Owner* owner = owner_of(canonical_form(path));
  return owner != nullptr && owner->writes;
}

void FileGuard::search_inputs() {
  for (const std::string& input : std::exchange(unsearched_, {}))
    for (const std::string& file : referenced_files(input)) record(file, {"an input"});
}

bool FileGuard::is_protected(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  search_inputs();
  const Owner* owner = owner_of(canonical_form(path));
  return owner != nullptr && !owner->writes;
}

void FileGuard::check(const std::string& path, const std::string& who) {
  const std::scoped_lock lock(mutex_);
  if (path == "-") {
    if (!printer_.empty()) refuse("{} and {} both go to standard output; give one of them a file", printer_, who);
    return check("/dev/stdout", who);
  }
  refuse_url(path, who);
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status)) refuse("{}: {} is a folder; name a file", who, path);
  // Writing to a terminal, a pipe or /dev/null replaces nothing.
  if (fs::is_other(status)) return;
  if (fs::exists(status)) search_inputs();
  const fs::path file = canonical_form(path);
  const Owner* owner = owner_of(file);
  if (fs::exists(status) && !is_earlier_output(file)) {
    for (fs::path folder = file; owner == nullptr && folder.has_relative_path();) {
      folder = folder.parent_path();
      owner = owner_of(folder);
    }
  }
  if (owner != nullptr)
    refuse("{}: that would overwrite {}, but it is {}; choose another name", who, path, owner->what);
}

void FileGuard::claim(const std::string& path, const std::string& who) {
  const std::scoped_lock lock(mutex_);
  check(path, who);
  any_claimed_ = true;
  if (path == "-") printer_ = who;
  record(path == "-" ? "/dev/stdout" : path, {.what = "the file for " + who, .writes = true});
}

std::string FileGuard::open_new(const std::string& wanted, const std::string& who,
                                const std::function<void(const std::string&)>& open) {
  const fs::path folder = fs::path(wanted).parent_path();
  // The lock is not held meanwhile, since a disk that blocks must not hold up the other outputs.
  const std::string busy = canonical_form(folder / ".") / "";
  const auto leave = [this](const std::string* name) {
    const std::scoped_lock lock(mutex_);
    busy_folders_.erase(busy_folders_.find(*name));
  };
  std::unique_lock lock(mutex_);
  busy_folders_.insert(busy);
  lock.unlock();
  const std::unique_ptr<const std::string, decltype(leave)> leaving(&busy, leave);

  // If this fails, so does opening the file, with the reason.
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  for (int number = 1;; ++number) {
    std::string path = number == 1 ? wanted : numbered(wanted, number);
    if (is_taken(path) || is_claimed(path)) continue;
    check(path, who);
    open(path);
    if (!has_rival(path)) return path;
  }
}

void FileGuard::remove_empty_folder(const std::string& folder) {
  const std::string start = canonical_form(folder) / "";
  const std::scoped_lock lock(mutex_);
  if (std::ranges::none_of(busy_folders_, [&](const std::string& busy) { return busy.starts_with(start); }))
    rmdir(folder.c_str());
}

void FileGuard::claim_for_data(const std::string& path, const std::string& who) {
  claim(path, who);
  if (has_extension(path, {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".mp4", ".mov", ".mkv",
                           ".avi", ".webm"}))
    refuse("{}: {} is a name for a picture or a video, and this is neither; choose another name", who, path);
}

}
