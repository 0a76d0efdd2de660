// A name that fits a pattern does not prove that Skerry wrote the file. So each pattern has a ledger: a hidden file in
// the last folder before the pattern's first field, with a line for each finished file.
//
//   rec/{source}/{time}.mp4    rec/.skerry-5c1f09ab    1048576 1798796541250000000 9f86d081884c7d65 "door/2027....mp4"
//                                                      size    last changed, in ns digest of ends   name
//
// A partial file is listed as it is opened, in case its run is killed. All that is known then is when it was created:
//
//   0 1798796541250000000 begun "door/2027....mp4.partial"
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace skerry::io {

/// The finished files of one pattern, oldest first. Several runs may share it. Its members throw if it cannot be kept.
class Ledger {
 public:
  struct Entry {
    std::int64_t size = 0;
    std::int64_t changed = 0;
    std::string digest;
    /// Within the ledger's folder.
    std::string name;
    /// When this run heard of it, in steady seconds, or 0 for an earlier run's. The wall clock may be set back.
    double heard_at = 0;
  };

  explicit Ledger(const std::string& pattern);

  /// The same for any spelling of the pattern's folder.
  const std::filesystem::path& file() const { return file_; }
  const std::deque<Entry>& entries() const { return entries_; }
  std::int64_t bytes() const { return bytes_; }
  std::filesystem::path path_of(const Entry& entry) const { return file_.parent_path() / entry.name; }
  /// Whether its file is still the one that Skerry wrote, and not a link, another file or a changed one.
  bool is_intact(const Entry& entry) const;

  /// The folders of its path that were made for its time or frame, deepest first.
  std::vector<std::filesystem::path> own_folders(const Entry& entry) const;

  /// Reads what earlier runs have listed, and takes the partial files of killed ones for finished.
  void load();
  /// Lists a partial file that has just been opened.
  void begin(const std::string& path);
  /// If it throws, the file is still among this run's entries.
  void add(const std::string& path);
  void drop_oldest();
  /// Drops the entries whose files are gone or changed.
  void drop_missing();

 private:
  class Lock;

  std::string name_of(const std::string& path) const;
  std::optional<Entry> entry_for(const std::string& name) const;
  bool seems_intact(const Entry& entry) const;
  std::vector<Entry> listed(std::int64_t from) const;
  void read_new_lines(const Lock& lock);
  void keep(Entry entry);
  void append(const Lock& lock, std::string lines);
  void compact(const Lock& lock);

  std::filesystem::path file_;
  std::ptrdiff_t own_folders_;
  std::deque<Entry> entries_;
  std::int64_t bytes_ = 0;
  /// The file that was read, how much of it, and the size at which it is next rid of outdated lines.
  std::uint64_t inode_ = 0;
  std::int64_t read_ = 0;
  std::int64_t compact_at_ = 0;
};

}
