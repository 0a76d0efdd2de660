#include "profile.hpp"

#include <algorithm>
#include <cmath>

namespace skerry::cli {
namespace {

constexpr double bucket_ratio = 1.01;
constexpr double shortest = 1e-7;

}

void Latencies::add(double seconds) {
  ++counts_[static_cast<int>(std::ceil(std::log(std::max(seconds, shortest)) / std::log(bucket_ratio)))];
}

void Latencies::add(const Latencies& other) {
  for (const auto& [bucket, count] : other.counts_) counts_[bucket] += count;
}

double Latencies::percentile(double share) const {
  double wanted = 0;
  for (const auto& [bucket, count] : counts_) wanted += static_cast<double>(count);
  wanted *= share;
  for (const auto& [bucket, count] : counts_) {
    wanted -= static_cast<double>(count);
    if (wanted <= 0) return std::pow(bucket_ratio, bucket);
  }
  return 0;
}

void Profile::add(const Activity& activity, std::size_t readers) {
  const double seconds = std::chrono::duration<double>(activity.length).count();
  const std::scoped_lock lock(mutex_);
  Stage* stage = &reading_;
  if (activity.island.empty()) {
    reading_seconds_each_ += seconds / static_cast<double>(readers);
  } else {
    const auto [entry, added] =
        index_.try_emplace({std::string(activity.island), std::string(activity.backend)}, islands_.size());
    if (added) islands_.push_back({entry->first.first, entry->first.second});
    stage = &islands_[entry->second];
  }
  ++stage->runs;
  stage->seconds += seconds;
}

void Profile::add_writing(double seconds) {
  const std::scoped_lock lock(mutex_);
  ++writing_.runs;
  writing_.seconds += seconds;
}

std::vector<Profile::Stage> Profile::stages(double run_seconds, int threads) const {
  const std::scoped_lock lock(mutex_);
  const auto share = [&](double seconds) { return run_seconds > 0 ? seconds / run_seconds : 0; };
  std::vector<Stage> all = islands_;
  for (Stage& island : all) island.busy = share(island.seconds / threads);
  all.emplace_back(reading_).busy = share(reading_seconds_each_);
  all.emplace_back(writing_).busy = share(writing_.seconds);
  return all;
}

}
