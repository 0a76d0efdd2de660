// A frame's way through a stream. Its feed's reader thread reads it and finds its plan. It is launched on the workers
// if the feed's window has room. Its result waits in that window, in frame order, until it is pulled. While the window
// is full, a file's reader waits, and a camera's keeps only its newest frame.
#include "runtime/scheduler.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <ranges>
#include <utility>

#include "core/fail.hpp"
#include "runtime/deferred_images.hpp"
#include "runtime/feed_reader.hpp"
#include "runtime/frame_run.hpp"
#include "runtime/insist.hpp"
#include "runtime/kept_state.hpp"

namespace skerry {
namespace {

/// How long closing waits for a source that ignores `cancel`, before it leaves that reader behind.
constexpr auto patience = std::chrono::milliseconds(300);

/// Enough frames to keep every worker and request busy. A source that is dropped from gets no more than can run at
/// once, since any more would only grow old in a queue. A budget of one thread reads and computes in turns.
std::size_t default_window(const Plan& plan, bool dropping) {
  int widest = plan.threads;
  int narrowest = plan.threads;
  for (const PlannedIsland& island : plan.islands) {
    if (!island.model || island.branch > 0) continue;
    const int requests = island.pool.async ? island.pool.requests : std::min(island.pool.requests, plan.threads);
    widest = std::max(widest, requests * (island.is_mapped() ? 1 : island.pool.batch));
    narrowest = std::min(narrowest, requests);
  }
  if (widest == 1) return 1;
  return dropping ? narrowest : widest + plan.threads;
}

/// Of the islands that look ahead, from the last to the first.
std::vector<Lookahead> lookaheads_of(const Plan& plan) {
  std::vector<Lookahead> lookaheads;
  for (const PlannedIsland& island : std::views::reverse(plan.islands))
    if (island.branch == 0 && island.lookahead.frames > 0) lookaheads.push_back(island.lookahead);
  return lookaheads;
}

template <class Work>
void run_on(Workers& workers, const Work& work) {
  const auto task = insist([&] { return std::make_shared<std::packaged_task<void()>>(work); });
  std::future<void> done = task->get_future();
  workers.post(workers.next_age(), [task] { (*task)(); });
  done.get();
}

}

/// A frame that has been read, with its plan unless it has an error.
struct Scheduler::Arrival {
  Reading reading;
  Clock::time_point time;
  bool droppable = false;
  std::shared_ptr<const LoadedPlan> plan;
  std::shared_ptr<const Deferral> deferral;
};

/// A frame in flight, or done and not yet pulled.
struct Scheduler::Pending {
  /// Null unless it runs through a plan.
  std::shared_ptr<const Signature> signature;
  FrameInfo info;
  Clock::time_point since;
  double clock = 0;
  std::optional<Result> result;
  /// While it runs, if some of its outputs are deferred.
  std::shared_ptr<const Deferral> deferral;
  std::vector<Data> inputs;
  std::size_t leader = 0;
};

/// One feed. All from `thread` on is guarded by the scheduler's mutex.
struct Scheduler::OpenFeed {
  OpenFeed(Feed sources, Runtime& runtime) : reader(std::move(sources), runtime) {}
  bool full() const { return results.size() >= window + frames_ahead(); }
  /// The oldest frame may wait for later ones, and those for still later ones, so they need room beside it.
  std::size_t frames_ahead() const {
    std::size_t furthest = 0;
    for (const Lookahead& lookahead : lookaheads) {
      std::size_t frames = lookahead.frames;
      if (lookahead.timed() && furthest < results.size()) {
        const auto from = results.begin() + static_cast<std::ptrdiff_t>(furthest);
        const auto in_time = [&](const Pending& later) { return lookahead.reaches(0, later.clock - from->clock); };
        frames = std::min<std::size_t>(frames, std::partition_point(from, results.end(), in_time) - from);
      }
      furthest += frames;
    }
    return furthest;
  }
  bool exhausted() const { return cancelled || (ended && results.empty()); }

  FeedReader reader;
  int number = 0;
  /// Its reads take their turns on the workers, so that they count against the thread budget.
  bool budgeted = false;
  /// For the latest plan, if outputs are deferred.
  std::shared_ptr<const Deferral> deferral;
  /// While no frame has fitted a replacement: the pipeline and the plan that `state` is still of.
  std::shared_ptr<Runtime> last_runtime;
  std::shared_ptr<const LoadedPlan> last_plan;
  std::atomic<bool> cancelled = false;
  std::thread thread;
  std::condition_variable room;
  /// Its thread is inside a source's `read`.
  bool reading = false;
  bool ended = false;

  /// In frame order.
  std::deque<Pending> results;
  std::size_t window = 1;
  std::vector<Lookahead> lookaheads;
  int runs = 0;
  bool draining = false;
  /// The plan that `window` was worked out for.
  std::shared_ptr<const LoadedPlan> plan;
  std::shared_ptr<FeedState> state = std::make_shared<FeedState>();
  /// The newest frame of a live source, while the window is full.
  std::optional<Arrival> waiting;
  /// Still to be reported, with the next result.
  std::int64_t dropped = 0;
  double gap = 0;
};

Scheduler::Scheduler(std::shared_ptr<Runtime> runtime, StreamOptions options)
    : runtime_(std::move(runtime)), options_(std::move(options)) {
  if (options_.in_flight < 0) refuse("in_flight is {}; give a positive number, or 0", options_.in_flight);
}

int Scheduler::add(std::vector<Feed> feeds) {
  OpenFeeds added;
  for (Feed& sources : feeds) added.push_back(std::make_shared<OpenFeed>(std::move(sources), *runtime_));
  runtime_->workers().start();
  const std::scoped_lock lock(mutex_);
  if (stopped_) fail("a feed was added to a stream that has stopped; start a new stream");
  for (const std::shared_ptr<OpenFeed>& feed : added) {
    feed->number = added_++;
    feed->budgeted = !runtime_->workers().whole_machine() && feed->reader.reads_files();
    feed->thread = start_thread("skerry reader", [self = shared_from_this(), feed] { self->read(*feed); });
    feeds_.push_back(feed);
  }
  return added_ - 1;
}

bool Scheduler::exhausted() const { return std::ranges::all_of(feeds_, &OpenFeed::exhausted); }

bool Scheduler::ended() {
  const std::scoped_lock lock(mutex_);
  return exhausted();
}

/// Moves out the feeds that are over. The caller frees them once it has let go of the mutex.
void Scheduler::reap(OpenFeeds& finished) {
  for (auto next = feeds_.begin(); next != feeds_.end();) {
    const auto feed = next++;
    if (!(*feed)->ended || (*feed)->runs > 0 || !(*feed)->exhausted()) continue;
    (*feed)->thread.join();
    finished.splice(finished.end(), feeds_, feed);
  }
}

std::optional<Result> Scheduler::pull(std::optional<Clock::time_point> deadline) {
  const auto has_result = [](const auto& feed) {
    return !feed->cancelled && !feed->results.empty() && feed->results[0].result;
  };
  const auto settled = [&] { return exhausted() || std::ranges::any_of(feeds_, has_result); };
  OpenFeeds finished;
  std::unique_lock lock(mutex_);
  // On one thread, a file's next frame waits until the consumer is done with the last, and asks again.
  const auto takes_turns = [&](const OpenFeed& feed) { return feed.budgeted && runtime_->workers().threads() == 1; };
  for (const auto& feed : feeds_)
    if (takes_turns(*feed) && !feed->full()) feed->room.notify_one();
  if (deadline) {
    changed_.wait_until(lock, *deadline, settled);
  } else {
    changed_.wait(lock, settled);
  }
  reap(finished);
  const auto ready = std::ranges::find_if(feeds_, has_result);
  if (ready == feeds_.end()) return std::nullopt;
  OpenFeed& feed = **ready;
  // The feed goes to the back, so that none starves the others.
  feeds_.splice(feeds_.end(), feeds_, ready);
  std::optional<Result> result = std::move(feed.results.front().result);
  feed.results.pop_front();
  if (feed.waiting && !feed.full()) {
    Arrival arrival = std::move(*feed.waiting);
    feed.waiting.reset();
    launch(feed, std::move(arrival));
  }
  if (!takes_turns(feed)) feed.room.notify_one();
  if (feed.exhausted()) changed_.notify_all();
  return result;
}

void Scheduler::cancel(std::optional<int> number) {
  OpenFeeds cancelled;
  std::unique_lock lock(mutex_);
  if (number && (*number < 0 || *number >= added_))
    refuse("the stream has no feed {}; give a number that `add` returned", *number);
  stopped_ |= !number;
  for (const auto& feed : feeds_) {
    if (number.value_or(feed->number) != feed->number || feed->cancelled.exchange(true)) continue;
    feed->room.notify_one();
    feed->state->end();
    cancelled.push_back(feed);
  }
  changed_.notify_all();
  lock.unlock();
  for (const auto& feed : cancelled) feed->reader.cancel();
}

void Scheduler::replace(std::shared_ptr<Runtime> runtime, Feed sources) {
  runtime->workers().start();
  std::optional<Replacement> replacement = Replacement{std::move(runtime), std::move(sources)};
  const std::scoped_lock lock(mutex_);
  invariant(added_ == 1);
  replacement_.swap(replacement);
}

void Scheduler::halt(Clock::time_point deadline) {
  cancel(std::nullopt);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return std::ranges::all_of(feeds_, &OpenFeed::ended); });
  changed_.wait_until(lock, deadline, [&] {
    return std::ranges::all_of(feeds_,
                               [](const auto& feed) { return feed->runs == 0 && (feed->ended || feed->reading); });
  });
}

void Scheduler::close() {
  halt(Clock::time_point::max());
  OpenFeeds closing;
  const std::scoped_lock lock(mutex_);
  closing.swap(feeds_);
  for (const auto& feed : closing) {
    if (feed->ended) {
      feed->thread.join();
    } else {
      feed->thread.detach();
    }
  }
}

void Scheduler::read(OpenFeed& feed) {
  bool hold_back = true;
  while (std::optional<Arrival> arrival = next_arrival(feed, hold_back)) {
    hold_back = !arrival->droppable;
    try {
      if (!arrival->reading.frame.error) find_plan(feed, *arrival);
    } catch (...) {
      arrival->reading.frame.error = std::current_exception();
    }
    admit(feed, std::move(*arrival));
  }
  insist([&] { feed.reader.finish(); });
  const std::scoped_lock lock(mutex_);
  // A file's frames have all been launched by now, and a live source's never look ahead.
  feed.state->end();
  feed.ended = true;
  changed_.notify_all();
}

std::optional<Scheduler::Arrival> Scheduler::next_arrival(OpenFeed& feed, bool hold_back) {
  std::unique_lock lock(mutex_);
  feed.room.wait(lock, [&] { return !hold_back || feed.cancelled || !feed.full(); });
  if (feed.cancelled) return std::nullopt;
  feed.reading = true;
  lock.unlock();
  Clock::time_point start;
  Clock::time_point end;
  std::optional<Reading> reading;
  const auto read_next = [&] {
    start = Clock::now();
    if (!feed.cancelled) reading = feed.reader.read();
    end = Clock::now();
  };
  if (feed.budgeted) {
    run_on(runtime_->workers(), read_next);
  } else {
    read_next();
  }
  lock.lock();
  feed.reading = false;
  lock.unlock();
  if (!reading || feed.cancelled) return std::nullopt;
  if (options_.observer)
    options_.observer({.feed = feed.number, .frame = reading->index, .start = start, .length = end - start});
  const bool droppable = reading->live && !options_.keep_all;
  return Arrival{std::move(*reading), end, droppable};
}

void Scheduler::find_plan(OpenFeed& feed, Arrival& arrival) {
  Reading& reading = arrival.reading;
  std::optional<Replacement> replacement;
  if (const std::scoped_lock lock(mutex_); !reading.unread) replacement.swap(replacement_);
  if (replacement) {
    drain(feed);
    feed.reader.rebind(std::move(replacement->sources), *replacement->runtime, reading);
    feed.deferral.reset();
    const std::scoped_lock lock(mutex_);
    if (feed.plan) feed.last_runtime = runtime_;
    if (feed.plan) feed.last_plan = std::move(feed.plan);
    runtime_.swap(replacement->runtime);
  }
  std::shared_ptr<const LoadedPlan> plan = feed.reader.plan_for(reading);
  if (feed.last_plan) {
    feed.state->resume(kept_state(feed.last_plan->plan(), plan->plan()));
    feed.last_plan.reset();
    feed.last_runtime.reset();
  }
  if (options_.eager_images && (!feed.deferral || feed.deferral->plan != plan))
    feed.deferral = std::make_shared<Deferral>(plan, *options_.eager_images);
  arrival.deferral = feed.deferral;
  arrival.plan = std::move(plan);
}

/// Waits until none of its frames is in flight. One that waits for room is dropped, as the newer one would have it.
void Scheduler::drain(OpenFeed& feed) {
  std::optional<Arrival> dropped;
  std::unique_lock lock(mutex_);
  if (!feed.plan) return;
  dropped = std::exchange(feed.waiting, {});
  if (dropped) ++feed.dropped;
  feed.state->flush();
  feed.draining = true;
  changed_.wait(lock, [&] { return feed.runs == 0; });
  feed.draining = false;
}

void Scheduler::admit(OpenFeed& feed, Arrival arrival) {
  std::optional<Arrival> dropped;
  std::unique_lock lock(mutex_);
  if (arrival.plan && arrival.plan != feed.plan) {
    feed.plan = arrival.plan;
    const Plan& plan = feed.plan->plan();
    feed.window = options_.in_flight > 0 ? options_.in_flight : default_window(plan, arrival.droppable);
    feed.lookaheads = arrival.reading.live ? std::vector<Lookahead>() : insist([&] { return lookaheads_of(plan); });
  }
  // An error is never dropped, and never makes a frame be dropped.
  if (!arrival.plan) feed.room.wait(lock, [&] { return feed.cancelled || (!feed.waiting && !feed.full()); });
  if (feed.cancelled) return;
  dropped = std::exchange(feed.waiting, {});
  feed.dropped += (dropped ? 1 : 0) + arrival.reading.frame.undecodable;
  feed.gap += arrival.reading.frame.gap;
  if (arrival.droppable && feed.full()) {
    feed.waiting = std::move(arrival);
  } else {
    launch(feed, std::move(arrival));
  }
}

/// The caller holds the mutex.
void Scheduler::launch(OpenFeed& feed, Arrival arrival) {
  // A deque's entries stay where they are while others come and go.
  Pending& pending = insist([&]() -> Pending& { return feed.results.emplace_back(); });
  Reading& reading = arrival.reading;
  pending.since = arrival.time;
  pending.clock = feed.state->clock();
  pending.info = {.source = std::move(reading.source),
                  .feed = feed.number,
                  .frame = reading.index,
                  .time = reading.frame.time,
                  .utc = reading.frame.utc,
                  .gap = std::exchange(feed.gap, 0),
                  .dropped = std::exchange(feed.dropped, 0),
                  .tags = std::move(reading.frame.tags)};
  try {
    if (arrival.plan) return start_run(feed, arrival, pending);
  } catch (...) {
    reading.frame.error = std::current_exception();
  }
  feed.state->pass_tick();
  pending.result = result_of(pending, nullptr, reading.frame.error);
  changed_.notify_all();
}

/// If it throws, no run has started.
void Scheduler::start_run(OpenFeed& feed, const Arrival& arrival, Pending& pending) {
  const Reading& reading = arrival.reading;
  FrameOptions options{.stamp = {reading.index, reading.frame.time},
                       .urgent = reading.live || reading.single,
                       .only = reading.single,
                       .looks_ahead = !reading.live && !reading.single,
                       .decoder_busy = feed.reader.reads_files() && !feed.full(),
                       .cancelled = &feed.cancelled};
  if (options_.observer)
    options.observer = [this, number = feed.number, frame = reading.index](const PlannedIsland& island, auto start,
                                                                           auto length) {
      options_.observer({island.name, island.backend, number, frame, start, length});
    };
  if (options_.model_observer)
    options.model_observer = [this, number = feed.number](ModelActivity activity) {
      activity.feed = number;
      options_.model_observer(activity);
    };
  options.note = [this](const std::string& title, const std::string& note) { tell_once(title, note); };
  pending.signature = arrival.plan->signature();
  if (arrival.deferral) {
    pending.signature = arrival.deferral->signature;
    options.islands = &arrival.deferral->eager;
    pending.deferral = arrival.deferral;
    pending.inputs = reading.inputs;
    pending.leader = feed.reader.leader();
  }
  const auto run =
      std::make_shared<FrameRun>(runtime_->workers(), arrival.plan, feed.state, reading.inputs, std::move(options));
  run->workspace().substitute(reading.substitute);
  run->start(
      [this, &pending](const Workspace& workspace, const std::exception_ptr& error) {
        Result result = result_of(pending, &workspace, error);
        const std::scoped_lock lock(mutex_);
        pending.result = std::move(result);
        changed_.notify_all();
      },
      [this, &feed, islands_owner = arrival.deferral] {
        const std::scoped_lock lock(mutex_);
        if (--feed.runs == 0 && (feed.cancelled || feed.draining)) changed_.notify_all();
      });
  pending.clock = feed.state->clock();
  ++feed.runs;
}

Result Scheduler::result_of(Pending& pending, const Workspace* workspace, const std::exception_ptr& error) const {
  const std::shared_ptr<const Deferral> deferral = std::move(pending.deferral);
  const std::vector<Data> inputs = std::move(pending.inputs);
  std::vector<Data> outputs;
  if (!error) {
    const std::size_t count = pending.signature->names.size();
    insist([&] { outputs.reserve(count); });
    for (std::size_t place = 0; place < count; ++place)
      outputs.push_back(workspace->output(deferral ? deferral->outputs[place] : place));
  }
  Result result(pending.signature ? pending.signature : runtime_->signature(), std::move(outputs));
  if (deferral && !error)
    result.deferred = insist(
        [&] { return std::make_shared<DeferredImages>(runtime_, deferral, *workspace, inputs, pending.leader); });
  static_cast<FrameInfo&>(result) = std::move(pending.info);
  result.latency = std::chrono::duration<double>(Clock::now() - pending.since).count();
  if (error) result.error = insist([&] { return runtime_->located(error, result.source); });
  return result;
}

void Scheduler::tell_once(const std::string& title, const std::string& note) {
  if (!options_.note) return runtime_->tell_once(title, note);
  if (const std::scoped_lock lock(mutex_); !noted_.insert(title).second) return;
  options_.note(fmt::format("{}: {}", title, note));
}

}
