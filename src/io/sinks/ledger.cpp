#include "io/sinks/ledger.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <set>
#include <sstream>
#include <utility>

#include "core/fail.hpp"
#include "core/write_signals.hpp"
#include "io/ffmpeg/hash.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry::io {
namespace {

namespace fs = std::filesystem;
using Entry = Ledger::Entry;

constexpr std::int64_t least_to_compact = 16 << 10;

fs::path ledger_for(const std::string& pattern) {
  const std::size_t rest = fixed_folder(pattern).size();
  std::error_code ignored;
  const fs::path folder = fs::absolute(pattern.substr(0, rest) + ".", ignored);
  return fs::weakly_canonical(folder, ignored) / (".skerry-" + hash_of("SHA256", pattern.substr(rest)).substr(0, 8));
}

/// Of its two ends, since reading all of a long video would hold up the next.
std::string digest_of(const fs::path& path, std::int64_t size) {
  const std::int64_t part = std::min<std::int64_t>(size, 64 << 10);
  std::string ends(2 * part, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(ends.data(), part).seekg(size - part).read(ends.data() + part, part);
  return hash_of("SHA256", ends).substr(0, 16);
}

std::string line_of(const Entry& entry) {
  std::ostringstream name;
  name << std::quoted(entry.name);
  return fmt::format("{} {} {} {}\n", entry.size, entry.changed, entry.digest, name.str());
}

/// Nothing for a line that was cut off, or that leads out of the folder.
std::optional<Entry> parsed(const std::string& line) {
  std::istringstream words(line);
  words.imbue(std::locale::classic());
  Entry entry;
  if (!(words >> entry.size >> entry.changed >> entry.digest >> std::quoted(entry.name))) return std::nullopt;
  const fs::path name = entry.name;
  if (name.is_absolute() || std::count(name.begin(), name.end(), "..") > 0) return std::nullopt;
  return entry;
}

}

/// Has the file open, and keeps other runs from changing it. A file system without locks does without.
class Ledger::Lock {
 public:
  explicit Lock(const fs::path& file) {
    // Another run may have compacted it while this one waited, and so replaced it.
    constexpr int most_attempts = 10;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      if (descriptor >= 0) close(descriptor);
      descriptor = ::open(file.c_str(), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
      if (descriptor < 0) fail("cannot write it: {}", std::strerror(errno));
      flock(descriptor, LOCK_EX);
      fstat(descriptor, &status);
      if (struct stat named{}; stat(file.c_str(), &named) == 0 && named.st_ino == status.st_ino) return;
    }
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { close(descriptor); }

  int descriptor = -1;
  struct stat status{};
};

Ledger::Ledger(const std::string& pattern, bool remember) : file_(ledger_for(pattern)), remember_(remember) {}

std::optional<Entry> Ledger::entry_for(const std::string& name, bool with_digest) const {
  const fs::path path = file_.parent_path() / name;
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return Entry{status.st_size, (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec,
               with_digest ? digest_of(path, status.st_size) : "", name};
}

bool Ledger::is_intact(const Entry& entry) const { return entry_for(entry.name, true) == entry; }

/// The same without reading the file, which is enough to count it.
bool Ledger::seems_intact(const Entry& entry) const {
  const std::optional<Entry> now = entry_for(entry.name, false);
  return now && now->size == entry.size && now->changed == entry.changed;
}

void Ledger::keep(Entry entry) {
  if (!remember_) return;
  bytes_ += entry.size;
  entries_.push_back(std::move(entry));
}

void Ledger::drop_oldest() {
  bytes_ -= entries_.front().size;
  entries_.pop_front();
}

void Ledger::drop_missing() {
  bytes_ = 0;
  for (Entry& entry : std::exchange(entries_, {}))
    if (seems_intact(entry)) keep(std::move(entry));
}

void Ledger::refresh() {
  if (std::error_code ignored; fs::exists(file_, ignored)) read_new_lines(Lock(file_));
}

void Ledger::read_new_lines(const Lock& lock) {
  if (std::exchange(inode_, lock.status.st_ino) != lock.status.st_ino || lock.status.st_size < read_) read_ = 0;
  const std::int64_t from = std::exchange(read_, lock.status.st_size);
  if (!remember_ || from == read_) return;
  std::set<std::string> known;
  if (from == 0)
    for (const Entry& entry : entries_) known.insert(line_of(entry));
  std::ifstream lines(file_, std::ios::binary);
  lines.seekg(from);
  for (std::string line; std::getline(lines, line);) {
    std::optional<Entry> entry = parsed(line);
    if (entry && seems_intact(*entry) && known.insert(line_of(*entry)).second) keep(std::move(*entry));
  }
}

void Ledger::add(const std::string& path) {
  std::error_code ignored;
  const fs::path whole = fs::absolute(path, ignored);
  // Folders beneath the ledger's keep their names, also where they are links to another disk.
  fs::path folder = whole.parent_path();
  while (folder.has_relative_path() && !fs::equivalent(folder, file_.parent_path(), ignored))
    folder = folder.parent_path();
  const std::optional<Entry> entry = entry_for(whole.lexically_relative(folder), true);
  if (!entry) return;
  std::optional<Lock> lock;
  try {
    read_new_lines(lock.emplace(file_));
  } catch (const Error&) {
    keep(*entry);
    throw;
  }
  keep(*entry);
  // A line that a full disk or a power cut has cut off must not spoil this one.
  char last = '\n';
  const bool is_cut = read_ > 0 && pread(lock->descriptor, &last, 1, read_ - 1) == 1 && last != '\n';
  const std::string line = (is_cut ? "\n" : "") + line_of(*entry);
  const WriteSignalsHeld held;
  const ssize_t count = ::write(lock->descriptor, line.data(), line.size());
  if (count != std::ssize(line)) fail("cannot write it: {}", std::strerror(count < 0 ? errno : ENOSPC));
  read_ += count;
  if (read_ > std::max(compact_at_, least_to_compact)) compact(*lock);
}

void Ledger::compact(const Lock& /*lock*/) {
  compact_at_ = 2 * read_;
  std::string kept;
  std::ifstream lines(file_, std::ios::binary);
  for (std::string line; std::getline(lines, line);)
    if (const std::optional<Entry> entry = parsed(line); entry && seems_intact(*entry)) kept += line + '\n';
  OutputFile successor(file_);
  successor.write(kept);
  successor.commit();
  compact_at_ = 2 * std::ssize(kept);
  read_ = 0;
}

}
