#include "job/shared_sinks.hpp"

#include <algorithm>

#include "io/paths.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/output_file.hpp"
#include "job/context.hpp"
#include "job/watcher.hpp"

namespace skerry::job {
namespace {

using Ending = TextOutput::Ending;
using WhenFull = SinkQueue::WhenFull;

constexpr std::size_t results_capacity = std::size_t{1} << 20;
constexpr std::size_t trace_capacity = std::size_t{16} << 20;

/// Whether a run in which no frame succeeded would replace an earlier file, which it never may.
bool would_lose(const std::string& path, const JobStats& stats) {
  const bool fruitless = stats.frames == 0 && (stats.errors > 0 || stats.stopped);
  return fruitless && path != "-" && io::is_file(path);
}

}

SharedSinks::SharedSinks(Context& context) : context_(context), publishers_(context.options, context.reporter) {
  const JobOptions& options = context.options;
  if (!options.results.empty()) {
    const std::optional<std::int64_t> kept = context.resume ? std::optional(context.resume->bytes) : std::nullopt;
    const auto is_array = [](const SaveSpec& save) { return io::extension_of(save.path) == ".npy"; };
    format_ = io::result_format(context.format,
                                {options.omit, options.skip_empty && std::ranges::any_of(options.saves, is_array)});
    if (io::has_field(options.results, io::time_field)) {
      results_.emplace(
          std::make_shared<TextSegments>(options.results, options.segment, format_, context.guard, context.disk),
          results_capacity, context.statistics);
    } else {
      results_.emplace(options.results, results_capacity, context.statistics, kept, format_);
    }
  }
  if (!options.summary.empty()) summary_output_.emplace(options.summary, results_capacity, context.statistics);
  for (std::size_t i = 0; i < options.sinks.size(); ++i)
    users_.emplace_back(SinkQueue::Options{"sink " + std::to_string(i), result_queue_capacity, true},
                        context.statistics);
  if (!options.stats.empty()) stats_.emplace(options.stats, results_capacity, context.statistics);
  if (!options.trace.empty()) trace_.emplace(trace_output_.emplace(options.trace, trace_capacity, context.statistics));
  if (!options.dump.empty()) dump_.emplace(options.dump, context.guard);
  publishers_.start();
}

void SharedSinks::publish_line(const Result& result, const io::Remarks& remarks, bool named, bool live,
                               const std::atomic<bool>& stopping) {
  if (JobWatcher* watcher = context_.options.watcher.get()) watcher->see_line(result, remarks);
  publishers_.write(result, remarks, named, live, stopping);
}

void SharedSinks::write_line(const Result& result, const io::Remarks& remarks, bool live,
                             const std::atomic<bool>& stopping) {
  if (!results_ || results_->failed()) return;
  const Clock::time_point start = Clock::now();
  std::string line;
  try {
    line = format_->text_of(result, remarks);
  } catch (const UsageError&) {
    results_->fail(std::current_exception(), stopping);
  }
  context_.statistics->add_writing(seconds_in(Clock::now() - start));
  if (!line.empty() || !result.error)
    results_->write(remarks.moment, std::move(line), live ? WhenFull::exceed : WhenFull::wait, stopping);
}

void SharedSinks::observe(const Result& result, const io::Remarks& remarks, bool live,
                          const std::atomic<bool>& stopping) {
  if (!results_ || results_->failed()) return;
  try {
    format_->observe(result, remarks);
    results_->write(remarks.moment, {}, live ? WhenFull::drop : WhenFull::wait, stopping);
  } catch (const UsageError&) {
    results_->fail(std::current_exception(), stopping);
  }
}

void SharedSinks::write_to_users(const Result& result, WhenFull when_full, const std::atomic<bool>& stopping) {
  auto queue = users_.begin();
  for (const std::shared_ptr<Sink>& sink : context_.options.sinks) {
    const auto write = [sink, result] { sink->write(result); };
    if (!(queue++)->push(result, write, weight_of(result), when_full, stopping))
      context_.count_unwritten(result.feed, "a sink");
  }
}

void SharedSinks::trace(const Activity& activity, const std::string& source) {
  if (trace_) trace_->add(activity, source);
}

void SharedSinks::report_failures() {
  const auto report = [&](auto& sink) {
    for (Failure& failure : sink.take_failures()) {
      failure.frame.feed = -1;
      context_.report_sink_failure(failure);
    }
  };
  for (std::optional<TextOutput>* output : {&results_, &summary_output_, &stats_, &trace_output_})
    if (*output) report(**output);
  for (SinkQueue& queue : users_) report(queue);
}

bool SharedSinks::any_working() const {
  return (results_ && !results_->failed()) || summary_output_ || !publishers_.empty() ||
         !std::ranges::all_of(users_, &SinkQueue::failed);
}

Ending SharedSinks::ending_of_results(const JobStats& stats, bool failed) const {
  if (context_.resume) {
    const bool ran_out = !failed && (!stats.stopped || stats.frames > 0);
    return results_->used() || ran_out ? Ending::finish : Ending::discard;
  }
  if (context_.never_started(stats)) return Ending::discard;
  if (would_lose(context_.options.results, stats)) return results_->used() ? Ending::set_aside : Ending::discard;
  return failed ? Ending::keep_unfinished : Ending::finish;
}

void SharedSinks::close(std::optional<TextOutput>& output, const std::string& path, Ending ending) {
  if (!output) return;
  output->close(ending, context_.stopping);
  if (ending == Ending::finish && output->has_written()) context_.statistics->add_written(path);
  if (ending == Ending::set_aside && !output->failed()) context_.statistics->add_written(path + ".failed");
  report_failures();
}

void SharedSinks::finish_summary(const JobStats& stats, Ending ending) {
  const JobOptions& options = context_.options;
  if (would_lose(options.summary, stats)) ending = Ending::discard;
  if (ending == Ending::finish) {
    const bool as_table = io::extension_of(options.summary) == ".csv";
    summary_output_->write(as_table ? summary_.csv(context_.format == io::Format::csv_bom) : summary_.json(),
                           WhenFull::wait, context_.stopping);
  }
  close(summary_output_, options.summary, ending);
}

void SharedSinks::finish_dump() {
  try {
    dump_->finish();
    context_.statistics->add_written(context_.options.dump);
  } catch (const Error&) {
    context_.report_sink_failure(failure_of(Failure::Scope::sink, no_frame(), std::current_exception()));
  }
}

void SharedSinks::finish(bool failed) {
  const JobOptions& options = context_.options;
  const JobStats before = context_.stats();
  const Ending ending = failed || context_.never_started(before) ? Ending::discard : Ending::finish;
  if (results_) {
    if (std::string last = format_->last_text(); !last.empty())
      results_->write(std::move(last), WhenFull::wait, context_.stopping);
    close(results_, options.results, ending_of_results(before, failed));
  }
  if (summary_output_) finish_summary(before, ending);
  auto queue = users_.begin();
  for (const std::shared_ptr<Sink>& sink : options.sinks)
    if (!failed) (queue++)->close(no_frame(), [sink] { sink->finish(); }, context_.stopping);
  if (trace_) trace_->finish(context_.stopping);
  close(trace_output_, options.trace, ending);
  if (dump_ && ending == Ending::finish) finish_dump();
  report_failures();
  for (const Failure& failure : publishers_.finish(ending != Ending::finish, context_.stopping))
    context_.report_sink_failure(failure);
  // The statistics come last, so that they count the others' failures.
  if (stats_ && ending == Ending::finish) stats_->write(context_.stats().json(), WhenFull::wait, context_.stopping);
  close(stats_, options.stats, ending);
}

}
