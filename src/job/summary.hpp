#pragma once

#include <mutex>

#include "job/tally.hpp"

namespace skerry::job {

/// The array that is a source's `totals` in a summary.
std::string json_rows(const SourceTotals& totals);

/// The totals of a job's feeds. Any thread may use it.
class Summary {
 public:
  void add(int feed, std::string source, SourceTotals totals);

  std::string json() const;
  std::string csv(bool byte_order_mark) const;

 private:
  struct Source {
    std::string name;
    SourceTotals totals;
  };

  mutable std::mutex mutex_;
  /// By the feed's number, since two may have one name.
  std::map<int, Source> sources_;
};

}
