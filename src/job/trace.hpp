#pragma once

#include <map>
#include <mutex>

#include "job/text_output.hpp"

namespace skerry::job {

/// Writes the trace as it goes, in Chrome's trace event format. Each island has a row, and more rows where its runs
/// overlap. Rows by thread would not do: an async request runs on none of Skerry's.
class Trace {
 public:
  /// `output` outlives it. Events are left out while that is too far behind, since no worker may wait.
  explicit Trace(TextOutput& output);

  /// From any thread.
  void add(const Activity& activity, const std::string& source);
  /// Writes the end. Later events are ignored.
  void finish(const std::atomic<bool>& stopping);

 private:
  struct Row {
    int number;
    Clock::time_point free_from;
  };

  void append(const std::string& event);

  TextOutput& output_;
  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::string unwritten_;
  std::map<std::string, std::vector<Row>> rows_;
  int row_count_ = 0;
  bool finished_ = false;
};

}
