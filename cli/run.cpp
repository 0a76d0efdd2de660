// `skerry run`: starts a job, stops it on a signal, and prints its failures, its progress and a closing line.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "closing_line.hpp"
#include "console.hpp"
#include "interrupt.hpp"
#include "loaded_pipeline.hpp"

namespace skerry::cli {
namespace {

using namespace std::chrono_literals;

SaveSpec parse_save(const std::string& argument, const std::vector<Value>& outputs) {
  // An output's name may hold an equals sign, and so may a path.
  const auto named =
      std::ranges::find_if(outputs, [&](const Value& v) { return argument.starts_with(v.name() + "="); });
  const std::size_t equals = named == outputs.end() ? argument.find('=') : named->name().size();
  if (equals == std::string::npos || equals + 1 == argument.size())
    throw UsageError(fmt::format("--save {}: write OUTPUT=FILE, as in {}=out.mp4", argument, outputs.back().name()));
  return {argument.substr(0, equals), argument.substr(equals + 1)};
}

/// Tells the failures, and remembers whose fault they were.
class FailureLog {
 public:
  void add(const Failure& failure) {
    errors_.tell(failure.message);
    try {
      std::rethrow_exception(failure.error);
    } catch (const UsageError&) {
      wrong_output_ = wrong_output_ || failure.scope == Failure::Scope::sink;
    } catch (...) {
      only_usage_errors_ = false;
    }
  }

  /// Whether the command was wrong: an output can never be written, or the pipeline fits none of the inputs.
  bool is_wrong_usage(const JobStats& stats) const {
    return wrong_output_ || (stats.frames == 0 && stats.errors > 0 && only_usage_errors_);
  }

 private:
  Throttle errors_{"more errors of this minute are only counted; --results has each frame's own"};
  bool wrong_output_ = false;
  bool only_usage_errors_ = true;
};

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
  JobOptions options = run_options.job;
  for (const std::string& save : run_options.saves)
    options.saves.push_back(parse_save(save, loaded.file.graph.outputs));
  options.protect = loaded.own_files();
  options.on_failure = [&](const Failure& failure) { failures.add(failure); };
  options.note = [](const std::string& note) { tell(note); };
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
