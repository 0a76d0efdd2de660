#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace skerry::io {

class FileGuard;
class Ledger;

/// Keeps a job's segments and clips within `max_disk`, by removing the oldest of those that their patterns' ledgers
/// list. Any thread may use it, and trouble with a ledger or a removal is a note.
class DiskBudget {
 public:
  /// With a `bound` of 0 it does nothing.
  DiskBudget(std::int64_t bound, std::shared_ptr<FileGuard> guard, std::function<void(const std::string&)> note);
  DiskBudget(const DiskBudget&) = delete;
  DiskBudget& operator=(const DiskBudget&) = delete;
  ~DiskBudget();

  /// Counts the files that earlier runs wrote for this pattern, which is a path with its fields, as the user gave it.
  void cover(const std::string& pattern);
  /// Takes a file that was just opened for that pattern. The pattern's folder gets a hidden file.
  void begin(const std::string& pattern, const std::string& path);
  /// Takes the same once it is closed, and trims. If it is not whole, its partial file counts.
  void add(const std::string& pattern, const std::string& path, bool is_whole);
  /// Removes the oldest files until the rest are within the bound. The newest of all stays, however large.
  void trim();

 private:
  Ledger& ledger_of(const std::string& pattern);
  void remove_oldest(Ledger& ledger);
  void keep_within_bound();
  template <class Action>
  void on_ledger(const std::string& pattern, const Action& action);
  template <class Action>
  void locked(const Action& action);

  const std::int64_t bound_;
  const std::shared_ptr<FileGuard> guard_;
  const std::function<void(const std::string&)> note_;

  std::mutex mutex_;
  /// By their files.
  std::map<std::string, std::unique_ptr<Ledger>> ledgers_;
  /// When it last looked for files that somebody else has removed.
  double counted_at_ = 0;
  /// Each kind of trouble is noted once: by its kind, the text that has yet to be said.
  std::map<std::string, std::string> troubles_;
};

}
