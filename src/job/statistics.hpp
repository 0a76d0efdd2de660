#pragma once

#include <ctime>
#include <map>
#include <mutex>
#include <optional>

#include "job/waiting.hpp"
#include "skerry/job.hpp"

namespace skerry::job {

/// Percentiles of any number of durations, to within 1%, in memory that does not grow with their number.
class LatencyHistogram {
 public:
  void add(double seconds);
  FrameCounts::Latency percentiles() const;

 private:
  double percentile(double share) const;

  std::map<int, std::int64_t> counts_;
  std::int64_t total_ = 0;
};

/// What has become of a job's frames, and where its time went. Any thread may use it.
class Statistics {
 public:
  /// `writers` is how many feeds may write their files at once.
  Statistics(int threads, int writers, double load_seconds);

  /// Returns the feed's number.
  int add_feed(const SourceInfo& expected);
  void describe_feed(int feed, const SourceInfo& info);
  void set_state(int feed, FeedStats::State state);
  /// A live source is being tried again. That holds until a result shows that it is back.
  void set_lost(int feed, const std::string& cause);
  void set_failed(int feed, const std::string& cause);
  void set_input_types(int feed, std::vector<Type> types);
  /// Ends the start-up, unless that is over already.
  void mark_ready();

  void add_result(const Result& result);
  /// For frames that no result tells of.
  void add_dropped(int feed, std::int64_t frames);
  /// For a failure that is no result. `feed` may be -1.
  void add_error(int feed);
  void add_unwritten(int feed);
  void add_activity(const Activity& activity);
  void add_writing(double seconds);
  void add_written(const std::string& path);

  /// Without what only the job knows: `pipeline`, `stopped` and `resumed`.
  JobStats snapshot() const;
  std::vector<Type> input_types(int feed) const;

 private:
  struct FeedRecord {
    FeedStats stats;
    /// Only while it runs.
    LatencyHistogram latencies;
    std::vector<Type> input_types;
  };

  void end_startup(Clock::time_point time);

  const int threads_;
  const int writers_;
  const Clock::time_point start_;

  mutable std::mutex mutex_;
  /// Its feeds are in `feeds_`, and each stage's `busy` is in seconds until a snapshot divides it.
  JobStats totals_;
  LatencyHistogram latencies_;
  std::vector<FeedRecord> feeds_;
  int running_feeds_ = 0;
  std::map<std::pair<std::string, std::string>, std::size_t> island_places_;
  std::optional<Clock::time_point> ready_;
  Clock::time_point last_result_;
  std::clock_t processor_when_ready_ = 0;
};

}
