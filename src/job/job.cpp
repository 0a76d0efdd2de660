// A job's threads. Each running feed has one, and the thread of a file goes on with the next file that waits. One more
// waits for the last feed, and then finishes the shared sinks, so that no caller is ever held up by an output.
#include "skerry/job.hpp"

#include <algorithm>
#include <list>
#include <map>

#include "core/fail.hpp"
#include "job/clip_options.hpp"
#include "job/control.hpp"
#include "job/feed_run.hpp"
#include "job/picture_check.hpp"
#include "job/watcher.hpp"
#include "ops/best_score.hpp"
#include "runtime/exit_guard.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry {

using job::FeedRun;
using State = FeedStats::State;

class Job::Impl : public std::enable_shared_from_this<Impl> {
 public:
  Impl(const Pipeline& pipeline, std::vector<FeedSpec>& feeds, JobOptions options)
      : context(pipeline, feeds, std::move(options)) {}

  void start(std::vector<FeedSpec> feeds) {
    halt_at_exit(weak_from_this(), [this](Clock::time_point deadline) { halt(deadline); });
    const std::scoped_lock lock(mutex_);
    for (FeedSpec& feed : feeds) enqueue(std::move(feed), false);
    closer_ = start_thread("skerry job", [this] { close_when_idle(); });
    launch_waiting();
  }

  int add(FeedSpec feed) {
    const std::scoped_lock lock(mutex_);
    if (closing_) fail("a feed was added to a job that has stopped or ended; start a new job, or keep it open");
    context.admit(context.pipeline.whole().graph(), feed, context.feed_count + 1);
    const int number = enqueue(std::move(feed), true);
    launch_waiting();
    return number;
  }

  void check_number(int feed) const {
    if (feed < 0 || std::cmp_greater_equal(feed, context.feed_count.load()))
      refuse("the job has no feed {}; give a number that `add` returned", feed);
  }

  void remove(int feed) {
    check_number(feed);
    const std::scoped_lock lock(mutex_);
    cancel(feed);
  }

  /// Null unless the feed is running.
  std::shared_ptr<FeedRun> running(int feed) {
    const std::scoped_lock lock(mutex_);
    const auto found = running_.find(feed);
    return found == running_.end() ? nullptr : found->second;
  }

  void apply(const JobControl::Change& change) {
    const std::scoped_lock lock(mutex_);
    context.pipeline.replace(change.pipeline);
    for (const auto& [number, spec] : change.kept) {
      if (running_.contains(number)) running_[number]->replace(change.pipeline, spec);
      if (files_.contains(number)) files_[number].spec = spec;
    }
  }

  bool is_open() {
    const std::scoped_lock lock(mutex_);
    return !closing_;
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    if (!closing_) context.stopped = true;
    cancel_all();
  }

  std::optional<Result> pull(Clock::time_point deadline) {
    if (!context.options.pull) refuse("the job was started without `pull`, so it gives no results; set that option");
    for (;;) {
      const std::uint64_t wakes = context.handoff.wakes();
      if (const std::scoped_lock lock(mutex_); has_ended()) return std::nullopt;
      std::optional<Result> result = context.handoff.take(deadline, wakes);
      if (result || Clock::now() >= deadline) return result;
    }
  }

  bool wait(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_until(lock, deadline, [&] { return has_ended(); })) return false;
    if (failure_) std::rethrow_exception(failure_);
    return true;
  }

  /// Stops, and waits until no thread is at work, but for those that a source does not let go.
  void halt(Clock::time_point deadline) {
    using namespace std::chrono_literals;
    stop();
    const Clock::time_point sources_deadline = Clock::now() + 300ms;
    const auto is_over = [&](const Runner& runner) {
      return !runner.feed || (Clock::now() > sources_deadline && runner.feed->is_in_source());
    };
    std::unique_lock lock(mutex_);
    const auto all_over = [&] { return (ended_ || !closer_.joinable()) && std::ranges::all_of(runners_, is_over); };
    while (!changed_.wait_for(lock, 20ms, all_over) && Clock::now() < deadline) {
    }
  }

  void close() {
    halt(Clock::time_point::max());
    context.reporter->close();
    if (closer_.joinable()) closer_.join();
    const std::scoped_lock lock(mutex_);
    for (Runner& runner : runners_) {
      if (runner.feed) {
        runner.thread.detach();
      } else {
        runner.thread.join();
      }
    }
  }

  job::Context context;

 private:
  struct Waiting {
    FeedSpec spec;
    bool added_later = false;
  };
  struct Runner {
    std::thread thread;
    /// Null once the thread has nothing left to do.
    std::shared_ptr<FeedRun> feed;
  };

  // The caller holds the mutex for all of these, but for the two that are a thread's work.

  int enqueue(FeedSpec feed, bool added_later) {
    const int number = context.statistics->add_feed(job::expected_info(feed));
    context.statistics->set_input_types(number, std::vector<Type>(feed.sources.size()));
    ++context.feed_count;
    const auto decoders = std::ranges::count_if(feed.sources, [](const SourceSpec& each) { return !each.url.empty(); });
    (job::can_wait(feed) ? files_ : urgent_).emplace(number, Waiting{std::move(feed), added_later});
    context.open_feeds = std::max(running_.size(), file_runners_) + urgent_.size() +
                         std::min(files_.size(), job::most_open_files - file_runners_);
    context.open_sources = context.open_feeds * static_cast<std::size_t>(decoders);
    return number;
  }

  std::shared_ptr<FeedRun> take_first(std::map<int, Waiting>& queue) {
    auto first = queue.extract(queue.begin());
    auto feed =
        std::make_shared<FeedRun>(context, std::move(first.mapped().spec), first.key(), first.mapped().added_later);
    running_.emplace(first.key(), feed);
    context.statistics->set_state(first.key(), State::running);
    return feed;
  }

  void launch_waiting() {
    runners_.remove_if([](Runner& runner) {
      if (!runner.feed) runner.thread.join();
      return !runner.feed;
    });
    while (!urgent_.empty()) launch(take_first(urgent_), false);
    while (!files_.empty() && file_runners_ < job::most_open_files) launch(take_first(files_), true);
  }

  void launch(const std::shared_ptr<FeedRun>& feed, bool for_files) {
    Runner& runner = runners_.emplace_back(Runner{.feed = feed});
    try {
      runner.thread = start_thread(
          "skerry feed", [self = shared_from_this(), &runner, for_files] { self->run_feeds(runner, for_files); });
    } catch (const Error&) {
      runners_.pop_back();
      mark_ended(feed->number());
      throw;
    }
    if (for_files) ++file_runners_;
  }

  void run_feeds(Runner& runner, bool for_files) {
    std::unique_lock lock(mutex_);
    while (runner.feed) {
      FeedRun& feed = *runner.feed;
      lock.unlock();
      std::exception_ptr failure;
      try {
        feed.run();
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (failure && !failure_) failure_ = failure;
      if (failure || has_no_output_left()) cancel_all();
      mark_ended(feed.number());
      lock.unlock();
      feed.release();
      lock.lock();
      runner.feed = for_files && !files_.empty() ? take_first(files_) : nullptr;
    }
    if (for_files) --file_runners_;
    changed_.notify_all();
  }

  bool has_no_output_left() const {
    return !context.options.pull && !context.options.watcher && context.options.saves.empty() &&
           context.options.clips.empty() && context.sinks->any() && !context.sinks->any_working();
  }

  bool idle() const { return running_.empty() && files_.empty() && urgent_.empty(); }

  void mark_ended(int feed) {
    if (running_.erase(feed) + files_.erase(feed) + urgent_.erase(feed) == 0) return;
    context.statistics->set_state(feed, State::ended);
    if (!idle()) return;
    changed_.notify_all();
    context.handoff.wake();
  }

  void cancel(int feed) {
    const auto found = running_.find(feed);
    if (found == running_.end() || found->second->cancel()) mark_ended(feed);
  }

  void cancel_all() {
    closing_ = true;
    context.stopping = true;
    for (int feed = 0; std::cmp_less(feed, context.feed_count.load()) && !idle(); ++feed) cancel(feed);
    changed_.notify_all();
  }

  /// For a caller who waits for the job. Only that ends it, so until then a feed can be added after the last one.
  bool has_ended() {
    if (!closing_ && idle() && !context.options.keep_open) {
      closing_ = true;
      changed_.notify_all();
    }
    return ended_;
  }

  void close_when_idle() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closing_ && idle(); });
    std::exception_ptr failure = failure_;
    lock.unlock();
    try {
      context.sinks->finish(failure != nullptr);
      // Who pulls has seen the results, and may start a job for each picture.
      if (!context.options.pull)
        for (const Model& model : PipelineFile::of(context.pipeline.whole().graph()).models)
          if (const std::string reason = closing_advice(model); !reason.empty()) context.reporter->note(reason);
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
    if (context.options.watcher) context.options.watcher->see_end_of_job();
    lock.lock();
    failure_ = failure;
    ended_ = true;
    changed_.notify_all();
    context.handoff.wake();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  /// By their numbers: the files that wait for their turn, the other feeds that are about to start, and those that run.
  std::map<int, Waiting> files_;
  std::map<int, Waiting> urgent_;
  std::map<int, std::shared_ptr<FeedRun>> running_;
  std::list<Runner> runners_;
  std::size_t file_runners_ = 0;
  std::thread closer_;
  /// No feed may be added any more.
  bool closing_ = false;
  bool ended_ = false;
  std::exception_ptr failure_;
};

Job::Job(const Pipeline& pipeline, std::vector<FeedSpec> feeds, JobOptions options)
    : impl_(std::make_shared<Impl>(pipeline, feeds, std::move(options))) {
  try {
    impl_->start(std::move(feeds));
  } catch (...) {
    impl_->close();
    throw;
  }
}

Job::Job(Job&& other) noexcept = default;

Job& Job::operator=(Job&& other) noexcept {
  Job old(std::move(other));
  std::swap(impl_, old.impl_);
  return *this;
}

Job::~Job() {
  if (impl_) impl_->close();
}

int Job::add(FeedSpec feed) { return impl_->add(std::move(feed)); }
void Job::remove(int feed) { impl_->remove(feed); }
void Job::stop() { impl_->stop(); }
std::optional<Result> Job::pull(std::chrono::nanoseconds patience) {
  return impl_->pull(job::deadline_after(patience));
}
bool Job::wait(std::chrono::nanoseconds patience) { return impl_->wait(job::deadline_after(patience)); }
JobStats Job::stats() const { return impl_->context.stats(); }

std::vector<Type> Job::input_types(int feed) const {
  impl_->check_number(feed);
  return impl_->context.statistics->input_types(feed);
}

void JobControl::prepare(Job& job, const Change& change) {
  job::Context& context = job.impl_->context;
  const Graph& graph = change.pipeline.graph();
  context.admit(graph, change.protect);
  for (const FeedSpec& feed : change.added) {
    context.admit(graph, feed, context.feed_count + change.added.size());
    job::check_takes_pictures(change.pipeline, feed);
  }
  for (const auto& [number, feed] : change.kept) {
    context.admit(graph, feed, context.feed_count);
    const std::shared_ptr<FeedRun> run = job.impl_->running(number);
    const auto types = run ? run->types_for(feed) : std::nullopt;
    if (types) {
      job::check_clip_types(context.options, change.pipeline, *types);
      change.pipeline.prepare(*types);
    } else {
      job::check_takes_pictures(change.pipeline, feed);
    }
  }
}

void JobControl::apply(Job& job, const Change& change) { job.impl_->apply(change); }
bool JobControl::is_open(const Job& job) { return job.impl_->is_open(); }
StreamOptions JobControl::stream_options(const Job& job) { return job.impl_->context.stream_options(); }

}
