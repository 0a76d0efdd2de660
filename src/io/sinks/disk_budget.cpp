#include "io/sinks/disk_budget.hpp"

#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "io/ffmpeg/interrupt.hpp"
#include "io/sinks/file_guard.hpp"
#include "io/sinks/ledger.hpp"

namespace skerry::io {
namespace {

/// Looking at every file is quick for some hundreds. For more, it is done this often, in seconds for each file.
constexpr std::size_t few_files = 500;
constexpr double recount_seconds = 0.01;

bool is_older(const Ledger::Entry& one, const Ledger::Entry& other) {
  return std::pair(one.heard_at, one.changed) < std::pair(other.heard_at, other.changed);
}

}

DiskBudget::DiskBudget(std::int64_t bound, std::shared_ptr<FileGuard> guard,
                       std::function<void(const std::string&)> note)
    : bound_(bound), guard_(std::move(guard)), note_(std::move(note)) {}

DiskBudget::~DiskBudget() = default;

/// The notes come after the lock, since their taker may call back into the job.
template <class Action>
void DiskBudget::locked(const Action& action) {
  if (bound_ == 0) return;
  std::vector<std::string> notes;
  {
    const std::scoped_lock lock(mutex_);
    action();
    for (auto& [kind, text] : troubles_)
      if (!text.empty()) notes.push_back(std::exchange(text, {}));
  }
  for (const std::string& text : notes) note_(text);
}

Ledger& DiskBudget::ledger_of(const std::string& pattern) {
  auto ledger = std::make_unique<Ledger>(pattern);
  const std::string file = ledger->file();
  return *ledgers_.try_emplace(file, std::move(ledger)).first->second;
}

template <class Action>
void DiskBudget::on_ledger(const std::string& pattern, const Action& action) {
  Ledger& ledger = ledger_of(pattern);
  try {
    action(ledger);
  } catch (const Error& error) {
    troubles_.emplace(ledger.file(),
                      fmt::format("{}: {}; it lists the files of {}, so --max-disk may miss some of them",
                                  ledger.file().native(), error.what(), pattern));
  }
}

void DiskBudget::cover(const std::string& pattern) {
  locked([&] { on_ledger(pattern, [](Ledger& ledger) { ledger.load(); }); });
}

void DiskBudget::begin(const std::string& pattern, const std::string& path) {
  locked([&] { on_ledger(pattern, [&](Ledger& ledger) { ledger.begin(path + ".partial"); }); });
}

void DiskBudget::add(const std::string& pattern, const std::string& path, bool is_whole) {
  locked([&] {
    on_ledger(pattern, [&](Ledger& ledger) { ledger.add(is_whole ? path : path + ".partial"); });
    keep_within_bound();
  });
}

void DiskBudget::trim() {
  locked([&] { keep_within_bound(); });
}

void DiskBudget::keep_within_bound() {
  for (bool recounted = false;;) {
    std::int64_t bytes = 0;
    std::size_t files = 0;
    Ledger* oldest = nullptr;
    for (const auto& [file, ledger] : ledgers_) {
      if (ledger->entries().empty()) continue;
      bytes += ledger->bytes();
      files += ledger->entries().size();
      if (oldest == nullptr || is_older(ledger->entries().front(), oldest->entries().front())) oldest = ledger.get();
    }
    if (oldest == nullptr || bytes <= bound_) return;
    const bool count_is_old = steady_seconds() - counted_at_ > recount_seconds * static_cast<double>(files);
    if (!std::exchange(recounted, true) && (files <= few_files || count_is_old)) {
      for (const auto& [file, ledger] : ledgers_) ledger->drop_missing();
      counted_at_ = steady_seconds();
    } else if (files > 1) {
      remove_oldest(*oldest);
    } else {
      troubles_.emplace("size", fmt::format("{} alone is larger than --max-disk, and stays until the next is finished; "
                                            "raise the bound, or make the files shorter",
                                            oldest->path_of(oldest->entries().front()).native()));
      return;
    }
  }
}

void DiskBudget::remove_oldest(Ledger& ledger) {
  const Ledger::Entry& entry = ledger.entries().front();
  const std::filesystem::path path = ledger.path_of(entry);
  std::error_code error;
  if (!guard_->is_protected(path) && ledger.is_intact(entry)) std::filesystem::remove(path, error);
  if (error)
    troubles_.emplace("removal", fmt::format("{}: cannot remove it: {}; --max-disk no longer counts such files",
                                             path.native(), error.message()));
  for (const std::filesystem::path& folder : ledger.own_folders(entry)) guard_->remove_empty_folder(folder);
  ledger.drop_oldest();
}

}
