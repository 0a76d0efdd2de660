#include "io/hub/repository.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <random>
#include <utility>

#include "core/notes.hpp"
#include "io/hub/contents.hpp"
#include "io/hub/environment.hpp"
#include "io/paths.hpp"

namespace skerry::io::hub {
namespace {

namespace fs = std::filesystem;

/// Has `make` write a file under another name, and then gives it this one.
template <class Make>
void replace(const fs::path& path, const Make& make) {
  fs::create_directories(path.parent_path());
  const fs::path draft = with_unique_ending(path);
  try {
    make(draft);
    fs::rename(draft, path);
  } catch (const fs::filesystem_error&) {
    unlink(draft.c_str());
    throw;
  }
}

void write_text(const fs::path& path, const std::string& text) {
  replace(path, [&](const fs::path& draft) {
    if (!(std::ofstream(draft) << text << std::flush))
      throw fs::filesystem_error("cannot write", draft, {errno, std::generic_category()});
  });
}

}  // namespace

Repository::Repository(const fs::path& cache, const Address& address)
    : folder_(cache / fmt::format("{}--{}--{}", address.kind, address.owner, address.repository)),
      locks_(cache / ".locks" / folder_.filename()) {}

std::vector<std::string> Repository::commits_of(const std::string& revision) const {
  std::string newest;
  std::ifstream(folder_ / "refs" / revision) >> newest;
  // Deleting a ref is the way to follow its branch, so that forgets the earlier commits too.
  if (newest.empty()) return is_hash(revision) ? std::vector{revision} : std::vector<std::string>();
  std::vector<std::string> commits;
  std::ifstream seen(folder_ / ".seen" / revision);
  for (std::string commit; seen >> commit;)
    if (commit != newest) commits.push_back(commit);
  commits.push_back(newest);
  std::erase_if(commits, [](const std::string& commit) { return commit.find_first_of("./") != std::string::npos; });
  return commits;
}

std::optional<std::string> Repository::commit_with(const std::string& revision, const fs::path& file) const {
  std::optional<std::string> newest;
  for (const std::string& commit : commits_of(revision))
    if (is_file(snapshot(commit) / file)) newest = commit;
  return newest;
}

bool Repository::prepare() const {
  return std::ranges::all_of(std::array{folder_ / "blobs", folder_ / "snapshots", locks_}, [](const fs::path& folder) {
    std::error_code seen_below;
    fs::create_directories(folder, seen_below);
    return access((folder / "").c_str(), W_OK) == 0;
  });
}

void Repository::link(const std::string& commit, const fs::path& file, const fs::path& blob) const {
  const fs::path path = snapshot(commit) / file;
  replace(path, [&](const fs::path& draft) {
    const fs::path target = blob.lexically_relative(path.parent_path());
    // Some file systems have no links.
    if (is_on("HF_HUB_DISABLE_SYMLINKS") || symlink(target.c_str(), draft.c_str()) != 0) fs::copy_file(blob, draft);
  });
}

void Repository::mark_absent(const std::string& commit, const fs::path& file) const {
  write_text(absent_files(commit) / file, "");
}

void Repository::set_commit(const std::string& revision, const std::string& commit) const {
  if (revision == commit) return;
  std::vector<std::string> commits = commits_of(revision);
  const bool has_moved = commits.empty() || commits.back() != commit;
  std::erase(commits, commit);
  commits.push_back(commit);
  write_text(folder_ / ".seen" / revision, fmt::format("{}\n", fmt::join(commits, "\n")));
  if (has_moved) write_text(folder_ / "refs" / revision, commit);
}

FileLock::FileLock(const fs::path& file) {
  bool told = false;
  while ((descriptor_ = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0664)) >= 0) {
    int result = flock(descriptor_, LOCK_EX | LOCK_NB);
    if (result != 0 && errno == EWOULDBLOCK) {
      if (!std::exchange(told, true)) tell_note_handler("the hub: waiting for another download of the same file");
      result = flock(descriptor_, LOCK_EX);
    }
    const bool has_no_locks = result != 0 && errno != EINTR;
    // Its last holder may have removed the file.
    struct stat status{};
    if (result == 0 && fstat(descriptor_, &status) == 0 && status.st_nlink > 0) return;
    close(std::exchange(descriptor_, -1));
    if (has_no_locks) return;
  }
}

FileLock::~FileLock() {
  if (!held()) return;
  // A child that was forked meanwhile would hold it past `close`.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

fs::path with_unique_ending(const fs::path& path) {
  return fmt::format("{}.{:08x}.incomplete", path.native(), std::random_device()());
}

}  // namespace skerry::io::hub
