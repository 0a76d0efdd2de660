// A name that fits a pattern does not prove that Skerry wrote the file. So each pattern has a ledger: a hidden file in
// the last folder before the pattern's first field, with a line for each finished file.
//
//   rec/{source}/{time}.mp4    rec/.skerry-5c1f09ab    1048576 1798796541250000000 9f86d081884c7d65 "door/2027....mp4"
//                                                      size    last changed, in ns digest of ends   name
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>

namespace skerry::io {

/// The finished files of one pattern, oldest first. Several runs may share it. Its members throw if it cannot be kept.
class Ledger {
 public:
  struct Entry {
    bool operator==(const Entry&) const = default;

    std::int64_t size = 0;
    std::int64_t changed = 0;
    std::string digest;
    /// Within the ledger's folder.
    std::string name;
  };

  /// One that does not `remember` only appends, and so has no entries.
  Ledger(const std::string& pattern, bool remember);

  /// The same for any spelling of the pattern's folder.
  const std::filesystem::path& file() const { return file_; }
  const std::deque<Entry>& entries() const { return entries_; }
  std::int64_t bytes() const { return bytes_; }
  std::filesystem::path path_of(const Entry& entry) const { return file_.parent_path() / entry.name; }
  /// Whether its file is still the one that Skerry wrote, and not a link, another file or a changed one.
  bool is_intact(const Entry& entry) const;

  /// Reads what other runs have added.
  void refresh();
  /// If it throws, the file is still among this run's entries.
  void add(const std::string& path);
  void drop_oldest();
  /// Drops the entries whose files are gone or changed.
  void drop_missing();

 private:
  class Lock;

  std::optional<Entry> entry_for(const std::string& name, bool with_digest) const;
  bool seems_intact(const Entry& entry) const;
  void read_new_lines(const Lock& lock);
  void keep(Entry entry);
  void compact(const Lock& lock);

  std::filesystem::path file_;
  bool remember_;
  std::deque<Entry> entries_;
  std::int64_t bytes_ = 0;
  /// The file that was read, how much of it, and the size at which it is next rid of outdated lines.
  std::uint64_t inode_ = 0;
  std::int64_t read_ = 0;
  std::int64_t compact_at_ = 0;
};

}
