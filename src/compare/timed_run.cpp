#include "compare/timed_run.hpp"

#include <ctime>
#include <filesystem>

#include "core/fail.hpp"
#include "io/sources/url.hpp"

namespace skerry::comparing {
namespace {

using namespace std::chrono_literals;

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

double seconds_of_other_threads() { return processor_seconds() - seconds_on(CLOCK_THREAD_CPUTIME_ID); }

[[noreturn]] void refuse_once_only(const std::string& source) {
  refuse("{}: it can be read only once, and both runs need the same frames; record it to a file, and give that",
         io::without_passwords(source));
}

JobOptions pulled(JobOptions job, const CompareOptions& options) {
  job.pull = true;
  job.note = options.note;
  return job;
}

}

double processor_seconds() { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }
double wall_seconds() { return seconds_on(CLOCK_MONOTONIC); }

void check_repeatable(const FeedSpec& feed) {
  for (const SourceSpec& each : feed.sources) {
    if (each.source) refuse_once_only(each.source->info().name);
    std::error_code ignored;
    if (each.url == "-" || std::filesystem::is_other(each.url, ignored)) refuse_once_only(each.url);
  }
}

TimedRun::TimedRun(const Pipeline& pipeline, const FeedSpec& feed, const CompareOptions& options, JobOptions job)
    : pipeline_(pipeline),
      options_(options),
      compiles_(pipeline.stats().compiles),
      processor_start_(seconds_of_other_threads()),
      wall_start_(wall_seconds()),
      job_(pipeline, {feed}, pulled(std::move(job), options)) {}

std::optional<Result> TimedRun::next() {
  while (!ended_) {
    if (options_.progress && wall_seconds() - last_progress_ >= 0.05) {
      last_progress_ = wall_seconds();
      options_.progress(job_.stats());
    }
    if (std::optional<Result> result = job_.pull(50ms)) {
      // Only a URL's answer tells whether it is live.
      if (result->utc != 0) refuse_once_only(result->source);
      if (!result->error) ++cost_.frames;
      return result;
    }
    ended_ = job_.wait({});
    cost_.processor_seconds = seconds_of_other_threads() - processor_start_;
    cost_.wall_seconds = wall_seconds() - wall_start_;
  }
  return std::nullopt;
}

void TimedRun::finish() {
  while (next()) {
  }
}

}
