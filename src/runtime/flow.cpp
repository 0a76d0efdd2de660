#include "runtime/flow.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <utility>

#include "core/fail.hpp"
#include "runtime/feed_reader.hpp"
#include "runtime/job.hpp"

namespace skerry {
namespace {

/// How long closing waits for a source that ignores `cancel`, before it leaves that reader behind.
constexpr auto patience = std::chrono::milliseconds(300);

/// Enough frames to keep every worker and request busy. A source that is dropped from gets no more than can run at
/// once, since any more would only grow old in a queue. A budget of one thread reads and computes in turns.
std::size_t default_window(const Plan& plan, bool dropping) {
  int widest = plan.threads;
  int narrowest = plan.threads;
  for (const Step& step : plan.steps) {
    if (!step.model || step.branch > 0) continue;
    const int requests = step.pool.async ? step.pool.requests : std::min(step.pool.requests, plan.threads);
    widest = std::max(widest, requests * (step.is_mapped() ? 1 : step.pool.batch));
    narrowest = std::min(narrowest, requests);
  }
  if (widest == 1) return 1;
  return dropping ? narrowest : widest + plan.threads;
}

template <class Work>
void run_on(Workers& workers, const Work& work) {
  const auto task = std::make_shared<std::packaged_task<void()>>(work);
  std::future<void> done = task->get_future();
  workers.post(workers.next_age(), [task] { (*task)(); });
  done.get();
}

}

/// A frame that has been read, with its plan unless it has an error.
struct Flow::Arrival {
  Reading reading;
  std::int64_t index = 0;
  Clock::time_point time;
  bool droppable = false;
  std::shared_ptr<const LoadedPlan> plan;
};

/// One feed. All from `thread` on is guarded by the flow's mutex.
struct Flow::Lane {
  Lane(Feed feed, const std::vector<InputSpec>& inputs) : reader(std::move(feed), inputs) {}
  bool full() const { return results.size() >= window; }
  bool exhausted() const { return cancelled || (ended && results.empty()); }

  FeedReader reader;
  int number = 0;
  /// Its reads take their turns on the workers, so that they count against the thread budget.
  bool budgeted = false;
  std::atomic<bool> cancelled = false;
  std::thread thread;
  std::condition_variable room;
  /// Its thread is inside a source's `read`.
  bool reading = false;
  bool ended = false;

  /// The frames in flight, in order. Each is filled in when it is done.
  std::deque<std::optional<Result>> results;
  std::size_t window = 1;
  int jobs = 0;
  std::shared_ptr<Sequence> sequence;
  /// The newest frame of a live source, while the window is full.
  std::optional<Arrival> waiting;
  /// Still to be reported, with the next result.
  std::int64_t dropped = 0;
  double gap = 0;
};

Flow::Flow(std::shared_ptr<Runtime> runtime, StreamOptions options)
    : runtime_(std::move(runtime)), options_(std::move(options)) {
  if (options_.in_flight < 0) refuse("in_flight is {}; give a positive number, or 0", options_.in_flight);
}

int Flow::add(std::vector<Feed> feeds) {
  Lanes added;
  for (Feed& feed : feeds) added.push_back(std::make_shared<Lane>(std::move(feed), runtime_->inputs()));
  runtime_->workers().start();
  const std::scoped_lock lock(mutex_);
  if (stopped_) fail("a feed was added to a stream that has stopped; start a new stream");
  for (const std::shared_ptr<Lane>& lane : added) {
    lane->number = feeds_++;
    lane->budgeted = !runtime_->workers().whole_machine() && lane->reader.reads_files();
    lane->thread = start_thread("skerry reader", [self = shared_from_this(), lane] { self->read(*lane); });
    lanes_.push_back(lane);
  }
  return feeds_ - 1;
}

bool Flow::exhausted() const { return std::ranges::all_of(lanes_, &Lane::exhausted); }

bool Flow::ended() {
  const std::scoped_lock lock(mutex_);
  return exhausted();
}

/// Moves out the feeds that are over. The caller frees them once it has let go of the mutex.
void Flow::reap(Lanes& finished) {
  for (auto next = lanes_.begin(); next != lanes_.end();) {
    const auto lane = next++;
    if (!(*lane)->ended || (*lane)->jobs > 0 || !(*lane)->exhausted()) continue;
    (*lane)->thread.join();
    finished.splice(finished.end(), lanes_, lane);
  }
}

std::optional<Result> Flow::pull(std::optional<Clock::time_point> deadline) {
  const auto has_result = [](const auto& lane) {
    return !lane->cancelled && !lane->results.empty() && lane->results[0];
  };
  const auto settled = [&] { return exhausted() || std::ranges::any_of(lanes_, has_result); };
  Lanes finished;
  std::unique_lock lock(mutex_);
  // On one thread, a file's next frame waits until the consumer is done with the last, and asks again.
  const auto takes_turns = [&](const Lane& lane) { return lane.budgeted && runtime_->workers().threads() == 1; };
  for (const auto& lane : lanes_)
    if (takes_turns(*lane) && !lane->full()) lane->room.notify_one();
  if (deadline) {
    changed_.wait_until(lock, *deadline, settled);
  } else {
    changed_.wait(lock, settled);
  }
  reap(finished);
  const auto ready = std::ranges::find_if(lanes_, has_result);
  if (ready == lanes_.end()) return std::nullopt;
  Lane& lane = **ready;
  // The feed goes to the back, so that none starves the others.
  lanes_.splice(lanes_.end(), lanes_, ready);
  std::optional<Result> result = std::move(lane.results.front());
  lane.results.pop_front();
  if (lane.waiting && !lane.full()) launch(lane, *std::exchange(lane.waiting, {}));
  if (!takes_turns(lane)) lane.room.notify_one();
  if (lane.exhausted()) changed_.notify_all();
  return result;
}

void Flow::cancel(std::optional<int> feed) {
  Lanes cancelled;
  std::unique_lock lock(mutex_);
  if (feed && (*feed < 0 || *feed >= feeds_))
    refuse("the stream has no feed {}; give a number that `add` returned", *feed);
  stopped_ |= !feed;
  for (const auto& lane : lanes_) {
    if (feed.value_or(lane->number) != lane->number || lane->cancelled.exchange(true)) continue;
    lane->room.notify_one();
    cancelled.push_back(lane);
  }
  changed_.notify_all();
  lock.unlock();
  for (const auto& lane : cancelled) lane->reader.cancel();
}

void Flow::halt(Clock::time_point deadline) {
  cancel(std::nullopt);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return std::ranges::all_of(lanes_, &Lane::ended); });
  changed_.wait_until(lock, deadline, [&] {
    return std::ranges::all_of(lanes_,
                               [](const auto& lane) { return lane->jobs == 0 && (lane->ended || lane->reading); });
  });
}

void Flow::close() {
  halt(Clock::time_point::max());
  Lanes lanes;
  const std::scoped_lock lock(mutex_);
  lanes.swap(lanes_);
  for (const auto& lane : lanes) lane->ended ? lane->thread.join() : lane->thread.detach();
}

void Flow::read(Lane& lane) {
  bool hold_back = true;
  for (std::int64_t index = 0; std::optional<Arrival> arrival = next_arrival(lane, index, hold_back); ++index) {
    hold_back = !arrival->droppable;
    try {
      if (!arrival->reading.frame.error) arrival->plan = runtime_->plan_for(arrival->reading.inputs);
    } catch (...) {
      arrival->reading.frame.error = std::current_exception();
    }
    admit(lane, std::move(*arrival));
  }
  const std::scoped_lock lock(mutex_);
  lane.ended = true;
  changed_.notify_all();
}

std::optional<Flow::Arrival> Flow::next_arrival(Lane& lane, std::int64_t index, bool hold_back) {
  std::unique_lock lock(mutex_);
  lane.room.wait(lock, [&] { return !hold_back || lane.cancelled || !lane.full(); });
  if (lane.cancelled) return std::nullopt;
  lane.reading = true;
  lock.unlock();
  Clock::time_point start;
  Clock::time_point end;
  std::optional<Reading> reading;
  const auto read_next = [&] {
    start = Clock::now();
    if (!lane.cancelled) reading = lane.reader.read();
    end = Clock::now();
  };
  lane.budgeted ? run_on(runtime_->workers(), read_next) : read_next();
  lock.lock();
  lane.reading = false;
  lock.unlock();
  if (!reading || lane.cancelled) return std::nullopt;
  if (options_.observer)
    options_.observer({.feed = lane.number, .frame = index, .start = start, .length = end - start});
  const bool droppable = reading->live && !options_.keep_all;
  return Arrival{std::move(*reading), index, end, droppable};
}

void Flow::admit(Lane& lane, Arrival arrival) {
  std::optional<Arrival> dropped;
  std::unique_lock lock(mutex_);
  if (options_.in_flight > 0) {
    lane.window = options_.in_flight;
  } else if (arrival.plan && (!lane.sequence || &lane.sequence->loaded() != arrival.plan.get())) {
    lane.window = default_window(arrival.plan->plan(), arrival.droppable);
  }
  // An error is never dropped, and never makes a frame be dropped.
  if (!arrival.plan) lane.room.wait(lock, [&] { return lane.cancelled || (!lane.waiting && !lane.full()); });
  if (lane.cancelled) return;
  dropped = std::exchange(lane.waiting, {});
  lane.dropped += dropped ? 1 : 0;
  lane.gap += arrival.reading.frame.gap;
  if (arrival.droppable && lane.full()) {
    lane.waiting = std::move(arrival);
  } else {
    launch(lane, arrival);
  }
}

/// The caller holds the mutex.
void Flow::launch(Lane& lane, const Arrival& arrival) {
  const Reading& reading = arrival.reading;
  const FrameInfo info{.source = reading.source,
                       .feed = lane.number,
                       .frame = arrival.index,
                       .time = reading.frame.time,
                       .utc = reading.frame.utc,
                       .gap = std::exchange(lane.gap, 0),
                       .dropped = std::exchange(lane.dropped, 0)};
  const auto result_of = [this, info, since = arrival.time](std::vector<Data> outputs,
                                                            const std::exception_ptr& error) {
    Result result(runtime_->signature(), std::move(outputs));
    static_cast<FrameInfo&>(result) = info;
    result.latency = std::chrono::duration<double>(Clock::now() - since).count();
    result.error = error;
    return result;
  };
  // A deque's entries stay where they are while others come and go.
  std::optional<Result>& place = lane.results.emplace_back();
  if (!arrival.plan) {
    place = result_of({}, reading.frame.error);
    return changed_.notify_all();
  }

  if (!lane.sequence || &lane.sequence->loaded() != arrival.plan.get())
    lane.sequence = std::make_shared<Sequence>(arrival.plan);
  JobOptions options{info.frame, info.time, reading.live || reading.single, reading.single, &lane.cancelled};
  if (options_.observer)
    options.observer = [this, feed = info.feed, frame = info.frame](const Step& step, auto start, auto length) {
      options_.observer({step.name, step.backend, feed, frame, start, length});
    };
  if (options_.model_observer)
    options.model_observer = [this, feed = info.feed](ModelActivity activity) {
      activity.feed = feed;
      options_.model_observer(activity);
    };
  const auto done = [this, &place, result_of](const Workspace& workspace, const std::exception_ptr& error) {
    std::vector<Data> outputs;
    while (!error && outputs.size() < runtime_->signature()->names.size())
      outputs.push_back(workspace.output(outputs.size()));
    Result result = result_of(std::move(outputs), error);
    const std::scoped_lock lock(mutex_);
    place = std::move(result);
    changed_.notify_all();
  };
  const auto ended = [this, &lane] {
    const std::scoped_lock lock(mutex_);
    if (--lane.jobs == 0 && lane.cancelled) changed_.notify_all();
  };
  ++lane.jobs;
  std::make_shared<Job>(runtime_->workers(), lane.sequence, reading.inputs, std::move(options))->start(done, ended);
}

}
