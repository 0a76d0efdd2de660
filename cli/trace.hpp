#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "skerry/stream.hpp"
#include "skerry/whole_file.hpp"

namespace skerry::cli {

/// Writes `--trace` as it goes, in Chrome's trace event format. Each island has a row, and more rows where its runs
/// overlap. Rows by thread would not do: an async request runs on none of Skerry's.
class Trace {
 public:
  explicit Trace(const std::string& path);

  /// From any thread.
  void add(const Activity& activity, const std::string& source);
  /// Throws if any write has failed.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;
  struct Row {
    int number;
    Clock::time_point free_from;
  };

  void append(const std::string& event);

  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::unique_ptr<WholeFile> file_;
  std::string unwritten_;
  std::map<std::string, std::vector<Row>> rows_;
  int row_count_ = 0;
};

}
