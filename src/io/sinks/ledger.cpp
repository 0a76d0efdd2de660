#include "io/sinks/ledger.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <ranges>
#include <set>
#include <sstream>
#include <utility>

#include "core/fail.hpp"
#include "io/ffmpeg/hash.hpp"
#include "io/ffmpeg/interrupt.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/output_file.hpp"
#include "platform/file_status.hpp"
#include "platform/write_signals.hpp"

namespace skerry::io {
namespace {

namespace fs = std::filesystem;
using Entry = Ledger::Entry;

constexpr std::int64_t least_to_compact = 16 << 10;
constexpr const char* begun = "begun";

fs::path ledger_for(const std::string& pattern) {
  const std::size_t rest = fixed_folder(pattern).size();
  std::error_code ignored;
  const fs::path folder = fs::absolute(pattern.substr(0, rest) + ".", ignored);
  return fs::weakly_canonical(folder, ignored) / (".skerry-" + hash_of("SHA256", pattern.substr(rest)).substr(0, 8));
}

/// A folder of `{source}` alone is used again, and the user may have made it.
std::ptrdiff_t own_folders_of(std::string_view pattern) {
  pattern.remove_prefix(std::min({pattern.find(time_field), pattern.find(frame_field), pattern.size()}));
  const fs::path rest = fs::path(pattern).lexically_normal();
  return std::ranges::count(rest.native(), '/');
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

Ledger::Ledger(const std::string& pattern) : file_(ledger_for(pattern)), own_folders_(own_folders_of(pattern)) {}

std::string Ledger::name_of(const std::string& path) const {
  std::error_code ignored;
  const fs::path whole = fs::absolute(path, ignored);
  // Folders beneath the ledger's keep their names, also where they are links to another disk.
  fs::path folder = whole.parent_path();
  while (folder.has_relative_path() && !fs::equivalent(folder, file_.parent_path(), ignored))
    folder = folder.parent_path();
  return whole.lexically_relative(folder);
}

std::optional<Entry> Ledger::entry_for(const std::string& name) const {
  const fs::path path = file_.parent_path() / name;
  const std::optional<FileStatus> status = file_status(path);
  if (!status) return std::nullopt;
  return Entry{status->size, status->changed, digest_of(path, status->size), name};
}

bool Ledger::is_intact(const Entry& entry) const {
  return seems_intact(entry) && digest_of(path_of(entry), entry.size) == entry.digest;
}

/// The same without reading the file, which is enough to count it.
bool Ledger::seems_intact(const Entry& entry) const {
  const std::optional<FileStatus> now = file_status(path_of(entry));
  if (!now) return false;
  if (entry.digest == begun) return now->created == entry.changed;
  return now->size == entry.size && now->changed == entry.changed;
}

std::vector<fs::path> Ledger::own_folders(const Entry& entry) const {
  std::vector<fs::path> folders;
  for (fs::path name = fs::path(entry.name).parent_path(); !name.empty() && std::ssize(folders) < own_folders_;
       name = name.parent_path())
    folders.push_back(file_.parent_path() / name);
  return folders;
}

void Ledger::keep(Entry entry) {
  bytes_ += entry.size;
  entries_.push_back(std::move(entry));
}

void Ledger::drop_oldest() {
  bytes_ -= entries_.front().size;
  entries_.pop_front();
}

void Ledger::drop_missing() {
  std::erase_if(entries_, [&](const Entry& entry) { return !seems_intact(entry); });
  bytes_ = 0;
  for (const Entry& entry : entries_) bytes_ += entry.size;
}

/// The lines from that byte on that still hold. Of those for one name, only the last can.
std::vector<Entry> Ledger::listed(std::int64_t from) const {
  std::vector<Entry> all;
  std::ifstream lines(file_, std::ios::binary);
  lines.seekg(from);
  for (std::string line; std::getline(lines, line);)
    if (std::optional<Entry> entry = parsed(line)) all.push_back(std::move(*entry));
  std::vector<Entry> holding;
  std::set<std::string> names;
  for (Entry& entry : std::views::reverse(all))
    if (names.insert(entry.name).second && seems_intact(entry)) holding.push_back(std::move(entry));
  std::ranges::reverse(holding);
  return holding;
}

void Ledger::load() {
  if (std::error_code ignored; inode_ != 0 || !fs::exists(file_, ignored)) return;
  const Lock lock(file_);
  inode_ = lock.status.st_ino;
  read_ = lock.status.st_size;
  std::string abandoned;
  for (Entry& entry : listed(0)) {
    if (entry.digest != begun) {
      keep(std::move(entry));
    } else if (const std::optional<Entry> left = is_in_use(path_of(entry)) ? std::nullopt : entry_for(entry.name)) {
      keep(*left);
      abandoned += line_of(*left);
    }
  }
  if (!abandoned.empty()) append(lock, abandoned);
}

void Ledger::read_new_lines(const Lock& lock) {
  if (std::exchange(inode_, lock.status.st_ino) != lock.status.st_ino || lock.status.st_size < read_) read_ = 0;
  const std::int64_t from = std::exchange(read_, lock.status.st_size);
  if (from == read_) return;
  std::set<std::string> known;
  if (from == 0)
    for (const Entry& entry : entries_) known.insert(line_of(entry));
  for (Entry& entry : listed(from)) {
    entry.heard_at = steady_seconds();
    if (entry.digest != begun && !known.contains(line_of(entry))) keep(std::move(entry));
  }
}

void Ledger::begin(const std::string& path) {
  const std::optional<std::int64_t> created = file_status(path).value_or(FileStatus()).created;
  if (!created) return;
  const Lock lock(file_);
  read_new_lines(lock);
  append(lock, line_of({0, *created, begun, name_of(path)}));
}

void Ledger::add(const std::string& path) {
  std::optional<Entry> entry = entry_for(name_of(path));
  if (!entry) return;
  entry->heard_at = steady_seconds();
  std::optional<Lock> lock;
  try {
    read_new_lines(lock.emplace(file_));
  } catch (const Error&) {
    keep(*entry);
    throw;
  }
  keep(*entry);
  append(*lock, line_of(*entry));
  if (read_ > std::max(compact_at_, least_to_compact)) compact(*lock);
}

void Ledger::append(const Lock& lock, std::string lines) {
  // A line that a full disk or a power cut has cut off must not spoil the next.
  if (char last = '\n'; read_ > 0 && pread(lock.descriptor, &last, 1, read_ - 1) == 1 && last != '\n')
    lines.insert(0, "\n");
  const WriteSignalsHeld held;
  const ssize_t count = ::write(lock.descriptor, lines.data(), lines.size());
  if (count != std::ssize(lines)) fail("cannot write it: {}", std::strerror(count < 0 ? errno : ENOSPC));
  read_ += count;
}

void Ledger::compact(const Lock& /*lock*/) {
  compact_at_ = 2 * read_;
  std::string kept;
  for (const Entry& entry : listed(0)) kept += line_of(entry);
  OutputFile successor(file_);
  successor.write(kept);
  successor.commit();
  compact_at_ = 2 * std::ssize(kept);
  read_ = 0;
}

}
