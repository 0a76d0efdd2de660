// `skerry run`: starts a job, stops it on a signal, and prints its failures, its progress and a closing line.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "closing_line.hpp"
#include "console.hpp"
#include "interrupt.hpp"
#include "job_options.hpp"

namespace skerry::cli {
namespace {

using namespace std::chrono_literals;

int exit_status(const JobStats& stats, const FailureLog& failures) {
  if (failures.is_wrong_usage(stats)) return wrong_usage;
  if (stats.errors > 0) return run_failed;
  // A camera has no end of its own, so a signal is the way to end its run.
  return stats.stopped && !is_live(stats) ? 128 + interrupt_signal() : 0;
}

/// 0 if it is not known.
std::int64_t expected_frames(const JobStats& stats) {
  std::int64_t total = 0;
  for (const FeedStats& feed : stats.feeds) {
    if (feed.length == 0 && feed.state != FeedStats::State::ended) return 0;
    total += std::clamp<std::int64_t>(feed.length, 1, 1 << 30);
  }
  return total;
}

void wait_for_end(Job& job, bool show_progress) {
  ProgressBar progress(show_progress);
  // Each wake-up is a noticeable part of what a quiet camera costs.
  while (!job.wait(show_progress ? 50ms : 200ms)) {
    if (interrupt_signal() != 0) job.stop();
    if (!progress.is_due()) continue;
    const JobStats stats = job.stats();
    progress.show(stats.frames + stats.errors, expected_frames(stats), stats.seconds);
  }
}

}

int run(const PipelineArguments& arguments, const RunOptions& run_options) {
  const Stopwatch loading;
  LoadedPipeline loaded(arguments);
  FailureLog failures;
  JobOptions options = job_options(run_options, loaded, failures);
  options.load_seconds = loading.seconds();

  catch_interrupts();
  Job job(loaded.pipeline, loaded.feeds, options);
  wait_for_end(job, options.results != "-" || isatty(STDOUT_FILENO) == 0);

  const JobStats stats = job.stats();
  // The error of a lone input that gave nothing says it all.
  if (stats.feeds.size() > 1 || stats.frames > 0 || stats.errors != 1)
    tell(closing_line(stats) + advice(options, loaded, stats));
  const int status = exit_status(stats, failures);
  // The files are finished, but the job would wait for a compile that has begun, which may take minutes.
  if (stats.stopped && stats.frames == 0) std::_Exit(status);
  return status;
}

}
