#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "console.hpp"
#include "dump.hpp"
#include "interrupt.hpp"
#include "outputs.hpp"
#include "peek.hpp"
#include "skerry/model.hpp"
#include "skerry/ops/inference.hpp"
#include "tally.hpp"
#include "trace.hpp"

namespace skerry::cli {
namespace {

/// Each open file costs threads and frame buffers, so a shell pattern that matches thousands runs a part at a time.
constexpr std::size_t most_files_at_once = 32;

bool may_be_endless(const FeedPlan& plan) {
  return std::ranges::any_of(plan, [](const Origin& origin) {
    std::error_code ignored;
    return origin.path == "-" || origin.path.find("://") != std::string::npos ||
           std::filesystem::is_other(origin.path, ignored);
  });
}

class Run {
 public:
  Run(const JobOptions& job_options, const RunOptions& options)
      : options_(options), job_(job_options), outputs_(job_, options) {}

  int execute() {
    const std::span<const FeedPlan> plans = job_.feeds;
    const std::size_t at_once = std::ranges::any_of(plans, may_be_endless) ? plans.size() : most_files_at_once;
    for (std::size_t first = 0; first < plans.size() && !tally_.stopped; first += at_once)
      run_part(plans.subspan(first, std::min(at_once, plans.size() - first)));
    if (!pipeline_) return 1;
    outputs_.finish();
    if (trace_) trace_->finish();
    if (dump_) dump_->finish();
    write_stats();
    for (const Model& model : job_.file.models)
      if (const std::string reason = why_nothing_found(model); !reason.empty()) tell(reason);
    tell(closing_line());
    if (failed_) return 1;
    // A camera has no end of its own, so a signal is the way to end its run.
    return tally_.stopped && !live_ ? 128 + interrupt_->signal() : 0;
  }

 private:
  void report(const std::string& message) {
    failed_ = true;
    errors_.tell(message);
  }

  /// One source that cannot be used does not stop the others. A lone one ends the run, with its own exit status.
  void report_or_throw(const Error& error, const std::string& source) {
    if (job_.feeds.size() == 1) throw;
    report(error.what());
    tally_.sources.push_back({source, {.errors = 1}});
  }

  std::vector<Feed> open_feeds(std::span<const FeedPlan> plans) {
    OpenOptions options = job_.options.open;
    const auto files = std::ranges::count_if(plans.front(), [](const Origin& origin) { return !origin.path.empty(); });
    options.threads = job_.pipeline.codec_threads(plans.size() * static_cast<std::size_t>(files));
    if (options_.resume) outputs_.resume(options);
    std::vector<Feed> feeds;
    for (const FeedPlan& plan : plans) {
      try {
        feeds.push_back(open_feed(plan, options));
      } catch (const Error& error) {
        report_or_throw(error, name_of(plan));
      }
    }
    return feeds;
  }

  /// Nothing if no feed has a good frame.
  std::optional<std::vector<Type>> first_types(std::vector<Feed>& feeds) {
    try {
      return types_of(peek(feeds));
    } catch (const Error& error) {
      report_or_throw(error, info_of(feeds.front()).name);
    }
    // That was the first feed's error. No stream will run to tell the others'.
    for (const Feed& feed : std::span(feeds).subspan(1)) {
      try {
        std::vector<Feed> alone{feed};
        peek(alone);
      } catch (const Error& error) {
        report_or_throw(error, info_of(feed).name);
      }
    }
    return std::nullopt;
  }

  void start_up(const std::vector<Type>& types) {
    job_.located([&] {
      pipeline_ = job_.pipeline.with_outputs(outputs_.wanted(types).outputs);
      pipeline_->prepare(types);
    });
    if (!options_.stats.empty()) stats_ = create_file(options_.stats);
    if (!options_.trace.empty()) trace_.emplace(options_.trace);
    if (!options_.dump.empty()) dump_.emplace(job_, options_.dump);
    interrupt_.emplace();
    tally_.startup_seconds = since_start_.seconds();
  }

  void run_part(std::span<const FeedPlan> plans) {
    std::vector<Feed> feeds = open_feeds(plans);
    if (feeds.empty()) return;
    if (!pipeline_) {
      const std::optional<std::vector<Type>> types = first_types(feeds);
      if (!types) return;
      start_up(*types);
    }
    outputs_.begin(feeds);
    stream(feeds);
    live_ |= std::ranges::all_of(feeds, [](const Feed& feed) { return info_of(feed).live; });
    outputs_.end([this](const Error& error) {
      failed_ = true;
      tell(error.what());
    });
  }

  void stream(const std::vector<Feed>& feeds) {
    const std::size_t first_source = tally_.sources.size();
    for (const Feed& feed : feeds) tally_.sources.push_back({info_of(feed).name, {}});
    const std::int64_t expected = expected_frames(feeds);
    ProgressBar progress(options_.results != "-" || isatty(STDOUT_FILENO) == 0);
    std::int64_t done = 0;

    const auto observer = [&](const Activity& activity) {
      tally_.profile.add(activity, feeds.size());
      if (trace_) trace_->add(activity, tally_.sources[first_source + static_cast<std::size_t>(activity.feed)].first);
    };
    StreamOptions options{.observer = observer};
    if (dump_) options.model_observer = [&](const ModelActivity& run) { dump_->add(run, first_source + run.feed); };
    Stream stream = pipeline_->stream(feeds, options);
    const Interrupt::Watch watch(*interrupt_, stream);
    for (const Result& result : stream) {
      Counts& counts = tally_.sources[first_source + static_cast<std::size_t>(result.feed)].second;
      ++(result.error ? counts.errors : counts.frames);
      counts.dropped += result.dropped;
      if (result.error) report(describe_error(result));
      counts.latencies.add(result.latency);
      const Stopwatch writing;
      outputs_.write(result);
      tally_.profile.add_writing(writing.seconds());
      tally_.seconds = since_start_.seconds() - tally_.startup_seconds;
      progress.show(++done, expected);
    }
    tally_.stopped = interrupt_->signal() != 0;
  }

  /// 0 if it is not known.
  std::int64_t expected_frames(const std::vector<Feed>& feeds) const {
    const std::int64_t limit = job_.options.open.frames;
    std::int64_t total = 0;
    for (const Feed& feed : feeds) {
      const std::int64_t known = info_of(feed).frames;
      if (known == 0 && limit == 0) return 0;
      total += known == 0 ? std::min<std::int64_t>(limit, 1 << 30) : known;
    }
    return total;
  }

  std::string describe_error(const Result& result) const {
    std::string message = job_.file.locate(result.error_message());
    if (message.find(result.source) != std::string::npos) return message;
    return fmt::format("{}, frame {}: {}", result.source, result.frame, message);
  }

  void write_stats() const {
    if (!stats_) return;
    stats_->write(tally_.json(*pipeline_));
    stats_->finish();
  }

  std::string closing_line() const {
    std::string line = tally_.summary();
    if (outputs_.kept() > 0) line += fmt::format(", after {} that the earlier run had done", outputs_.kept());
    if (tally_.total().frames > 1) line += "; " + tally_.bottleneck(pipeline_->threads(), live_);
    if (const std::string written = outputs_.written(); !written.empty()) line += "; wrote " + written;
    if (options_.results.empty() && options_.saves.empty() && !stats_ && !trace_ && !dump_)
      line += "; --results - would print the results";
    const auto slow = std::ranges::find_if(job_.file.models, [](const Model& model) {
      return model->options.precision == "f32" && !model->info.faster_precision.empty();
    });
    if (slow != job_.file.models.end())
      line += fmt::format("; --precision auto would be faster here, in {}", (*slow)->info.faster_precision);
    return line;
  }

  Stopwatch since_start_;
  const RunOptions& options_;
  const Job job_;
  Outputs outputs_;
  /// With the wanted outputs only. It is made once a first frame has shown the types.
  std::optional<Pipeline> pipeline_;
  std::optional<Interrupt> interrupt_;
  Tally tally_;
  /// It is made at the start, since the end is late to learn that it cannot be.
  std::unique_ptr<WholeFile> stats_;
  std::optional<Trace> trace_;
  std::optional<Dump> dump_;
  Throttle errors_{"more errors of this minute are only counted; --results has each frame's own"};
  bool failed_ = false;
  bool live_ = false;
};

}

int run(const JobOptions& job_options, const RunOptions& options) { return Run(job_options, options).execute(); }

}
