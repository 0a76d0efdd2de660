#pragma once

#include <mutex>

#include "job/tally.hpp"

namespace skerry::job {

/// The totals of a job's feeds. Any thread may use it.
class Summary {
 public:
  /// Feeds of one name are added up.
  void add(int feed, const std::string& source, const SourceTotals& totals);

  std::string json() const;
  std::string csv(bool byte_order_mark) const;

 private:
  struct Source {
    std::string name;
    SourceTotals totals;
  };

  mutable std::mutex mutex_;
  /// By the number of the feed that first ended under that name.
  std::map<int, Source> sources_;
  std::map<std::string, int> numbers_;
};

}
