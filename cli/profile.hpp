#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "skerry/stream.hpp"

namespace skerry::cli {

/// Percentiles of any number of durations, to within 1%, in memory that does not grow with their number.
class Latencies {
 public:
  void add(double seconds);
  void add(const Latencies& other);
  /// The duration that this share of them does not exceed, or 0 if there are none.
  double percentile(double share) const;

 private:
  std::map<int, std::int64_t> counts_;
};

/// Where a run's time goes.
class Profile {
 public:
  struct Stage {
    std::string name;
    /// Empty for reading and writing.
    std::string backend;
    std::int64_t runs = 0;
    double seconds = 0;
    /// The share of the run for which it kept its threads busy: the workers, the readers, or the one writer.
    double busy = 0;
  };

  /// From any thread. `readers` is how many feeds are being read at once.
  void add(const Activity& activity, std::size_t readers);
  void add_writing(double seconds);

  /// The islands in the order that they first ran, and then reading and writing.
  std::vector<Stage> stages(double run_seconds, int threads) const;

 private:
  mutable std::mutex mutex_;
  std::vector<Stage> islands_;
  std::map<std::pair<std::string, std::string>, std::size_t> index_;
  Stage reading_{"reading"};
  double reading_seconds_each_ = 0;
  Stage writing_{"writing"};
};

}
