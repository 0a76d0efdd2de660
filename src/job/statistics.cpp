#include "job/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace skerry::job {
namespace {

constexpr double bucket_ratio = 1.01;
constexpr double shortest = 1e-7;

void count(FrameCounts& counts, const Result& result) {
  ++(result.error ? counts.errors : counts.frames);
  counts.dropped += result.dropped;
}

/// `threads` is how many could have done such work meanwhile.
void add_time(StageStats& stage, double seconds, int threads) {
  stage.seconds += seconds;
  stage.busy += seconds / std::max(threads, 1);
}

}

void LatencyHistogram::add(double seconds) {
  ++counts_[static_cast<int>(std::ceil(std::log(std::max(seconds, shortest)) / std::log(bucket_ratio)))];
  ++total_;
}

double LatencyHistogram::percentile(double share) const {
  double wanted = share * static_cast<double>(total_);
  for (const auto& [bucket, count] : counts_) {
    wanted -= static_cast<double>(count);
    if (wanted <= 0) return std::pow(bucket_ratio, bucket);
  }
  return 0;
}

FrameCounts::Latency LatencyHistogram::percentiles() const {
  return {percentile(0.5), percentile(0.9), percentile(0.99), percentile(1)};
}

Statistics::Statistics(int threads, int writers, double load_seconds)
    : threads_(threads),
      writers_(writers),
      start_(Clock::now() - std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(load_seconds))) {}

int Statistics::add_feed(const SourceInfo& expected) {
  const std::scoped_lock lock(mutex_);
  FeedStats& stats = feeds_.emplace_back().stats;
  stats.source = expected.name;
  stats.live = expected.live;
  return static_cast<int>(feeds_.size()) - 1;
}

void Statistics::describe_feed(int feed, const SourceInfo& info) {
  const std::scoped_lock lock(mutex_);
  FeedStats& stats = feeds_[feed].stats;
  stats.source = info.name;
  stats.live = info.live;
  stats.length = info.frames;
}

void Statistics::set_state(int feed, FeedStats::State state) {
  const std::scoped_lock lock(mutex_);
  FeedRecord& record = feeds_[feed];
  if (record.stats.state == FeedStats::State::running) {
    --running_feeds_;
    record.stats.latency = std::exchange(record.latencies, {}).percentiles();
  }
  record.stats.state = state;
  record.stats.lost = false;
  if (state == FeedStats::State::running) ++running_feeds_;
}

void Statistics::set_lost(int feed, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  FeedStats& stats = feeds_[feed].stats;
  if (stats.state != FeedStats::State::running) return;
  if (!std::exchange(stats.lost, true)) ++stats.losses;
  stats.problem = cause;
}

void Statistics::set_failed(int feed, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  feeds_[feed].stats.problem = cause;
}

void Statistics::set_input_types(int feed, std::vector<Type> types) {
  const std::scoped_lock lock(mutex_);
  feeds_[feed].input_types = std::move(types);
}

std::vector<Type> Statistics::input_types(int feed) const {
  const std::scoped_lock lock(mutex_);
  return feeds_[feed].input_types;
}

void Statistics::mark_ready() {
  const std::scoped_lock lock(mutex_);
  end_startup(Clock::now());
}

/// The caller holds the mutex. Later calls do nothing.
void Statistics::end_startup(Clock::time_point time) {
  if (ready_) return;
  ready_ = time;
  processor_when_ready_ = std::clock();
}

void Statistics::add_result(const Result& result) {
  const std::scoped_lock lock(mutex_);
  last_result_ = Clock::now();
  if (ready_) totals_.processor_seconds = static_cast<double>(std::clock() - processor_when_ready_) / CLOCKS_PER_SEC;
  count(totals_, result);
  FeedStats& stats = feeds_[result.feed].stats;
  count(stats, result);
  // Frames from before the loss may still come out after it. The first one after it has the gap.
  if (stats.lost && (result.gap > 0 || stats.frames + stats.errors == 1)) {
    stats.lost = false;
    stats.problem.clear();
  }
  ++totals_.writing.runs;
  // A source that could not be opened has no latency.
  if (result.latency == 0) return;
  if (!result.error) end_startup(last_result_);
  latencies_.add(result.latency);
  feeds_[result.feed].latencies.add(result.latency);
}

void Statistics::add_dropped(int feed, std::int64_t frames) {
  const std::scoped_lock lock(mutex_);
  totals_.dropped += frames;
  feeds_[feed].stats.dropped += frames;
}

void Statistics::add_error(int feed) {
  const std::scoped_lock lock(mutex_);
  ++totals_.errors;
  if (feed >= 0) ++feeds_[feed].stats.errors;
}

void Statistics::add_unwritten(int feed) {
  const std::scoped_lock lock(mutex_);
  ++totals_.unwritten;
  ++feeds_[feed].stats.unwritten;
}

void Statistics::add_activity(const Activity& activity) {
  const double seconds = seconds_in(activity.length);
  const std::scoped_lock lock(mutex_);
  if (activity.island.empty()) {
    // The reader of a live source waits for it nearly all the time, which is no work.
    if (std::cmp_less(activity.feed, feeds_.size()) && feeds_[activity.feed].stats.live) return;
    ++totals_.reading.runs;
    return add_time(totals_.reading, seconds, running_feeds_);
  }
  end_startup(activity.start);
  const auto [place, added] =
      island_places_.try_emplace({std::string(activity.island), std::string(activity.backend)}, totals_.islands.size());
  if (added) totals_.islands.push_back({place->first.first, place->first.second});
  StageStats& island = totals_.islands[place->second];
  ++island.runs;
  add_time(island, seconds, threads_);
}

void Statistics::add_writing(double seconds) {
  const std::scoped_lock lock(mutex_);
  add_time(totals_.writing, seconds, std::min(running_feeds_, writers_));
}

void Statistics::add_written(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(totals_.written, path) == 0) totals_.written.push_back(path);
}

JobStats Statistics::snapshot() const {
  const std::scoped_lock lock(mutex_);
  JobStats stats = totals_;
  stats.latency = latencies_.percentiles();
  for (const FeedRecord& record : feeds_) {
    FeedStats& feed = stats.feeds.emplace_back(record.stats);
    if (feed.state == FeedStats::State::running) feed.latency = record.latencies.percentiles();
  }
  stats.threads = threads_;
  stats.startup_seconds = seconds_in(ready_.value_or(Clock::now()) - start_);
  stats.seconds = ready_ && last_result_ > *ready_ ? seconds_in(last_result_ - *ready_) : 0;
  const auto per_second = [&](double amount) { return stats.seconds > 0 ? amount / stats.seconds : 0; };
  stats.fps = per_second(static_cast<double>(stats.frames));
  for (StageStats& island : stats.islands) island.busy = per_second(island.busy);
  for (StageStats* stage : {&stats.reading, &stats.writing}) stage->busy = std::min(1.0, per_second(stage->busy));
  return stats;
}

}
