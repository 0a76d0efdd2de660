#include "job/sink_queue.hpp"

#include <deque>

#include "core/fail.hpp"
#include "job/reporter.hpp"
#include "runtime/workspace.hpp"

namespace skerry::job {
namespace {

using namespace std::chrono_literals;

/// How often a wait looks at its `stopping` flag.
constexpr auto poll_interval = 50ms;
/// After a stop: how long another program has to take all that is left, and how long one write to a disk may take.
constexpr auto pipe_patience = 2s;
constexpr auto disk_patience = 10s;
/// Its thread naps this long before it sleeps, so that fast frames do not wake it one by one.
constexpr auto nap = 1ms;
constexpr auto idle_interval = 500ms;
/// It holds this many writes whatever their size.
constexpr std::size_t least_writes = 4;

}

std::size_t weight_of(const Result& result) {
  constexpr std::size_t least = 64 << 10;
  std::size_t bytes = 0;
  if (!result.error)
    for (const Data& output : result.outputs()) bytes += bytes_in(output);
  return std::max(bytes, least);
}

struct SinkQueue::State {
  struct Item {
    FrameInfo frame;
    Write write;
    std::size_t bytes = 0;
  };

  bool idle() const { return items.empty() && !writing; }
  bool has_room(std::size_t limit) const { return items.size() < least_writes || bytes < limit; }

  void end_with(const FrameInfo& frame, const std::exception_ptr& error) {
    failures.push_back(failure_of(Failure::Scope::sink, frame, error));
    failed = true;
    items.clear();
    bytes = 0;
  }

  /// It lets go of the lock meanwhile.
  void run(Item item, std::unique_lock<std::mutex>& lock) {
    writing = true;
    lock.unlock();
    const Clock::time_point start = Clock::now();
    std::exception_ptr error;
    try {
      std::exchange(item.write, {})();
    } catch (...) {
      error = std::current_exception();
    }
    statistics->add_writing(seconds_in(Clock::now() - start));
    const bool fatal = error && (!options.is_fatal || options.is_fatal(error));
    lock.lock();
    writing = false;
    if (fatal) {
      end_with(item.frame, error);
    } else if (error) {
      failures.push_back(failure_of(Failure::Scope::sink, item.frame, error));
    }
    last_progress = Clock::now();
    progressed.notify_all();
    if (!items.empty()) work_came.notify_one();
  }

  void serve() {
    std::unique_lock lock(mutex);
    for (;;) {
      if (items.empty()) {
        napping = true;
        work_came.wait_for(lock, nap, [&] { return closed; });
        napping = false;
      }
      const auto has_work = [&] { return closed || (!items.empty() && !writing); };
      while (options.when_idle && !work_came.wait_for(lock, idle_interval, has_work))
        if (idle() && !failed && !closing) run({last_frame, options.when_idle}, lock);
      work_came.wait(lock, has_work);
      if (closed) return;
      Item item = std::move(items.front());
      items.pop_front();
      bytes -= item.bytes;
      run(std::move(item), lock);
    }
  }

  Options options;
  std::shared_ptr<Statistics> statistics;

  std::mutex mutex;
  std::condition_variable work_came;
  std::condition_variable progressed;
  std::deque<Item> items;
  std::size_t bytes = 0;
  bool writing = false;
  bool napping = false;
  Clock::time_point last_progress;
  std::vector<Failure> failures;
  bool failed = false;
  /// For a failure of `when_idle`.
  FrameInfo last_frame;
  bool closing = false;
  bool closed = false;
};

SinkQueue::SinkQueue(Options options, std::shared_ptr<Statistics> statistics) : state_(std::make_shared<State>()) {
  state_->options = std::move(options);
  state_->statistics = std::move(statistics);
  if (state_->options.when_idle) start_serving();
}

void SinkQueue::start_serving() {
  thread_ = start_thread("skerry sink", [state = state_] { state->serve(); });
}

SinkQueue::~SinkQueue() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(state_->mutex);
  state_->closed = true;
  state_->work_came.notify_one();
  const bool stuck = state_->writing;
  lock.unlock();
  if (stuck) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

bool SinkQueue::push(const FrameInfo& frame, Write write, std::size_t bytes, WhenFull when_full,
                     const std::atomic<bool>& stopping) {
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  if (state.options.when_idle) state.last_frame = frame;
  if (when_full == WhenFull::drop) {
    if (!state.has_room(state.options.capacity)) return false;
  } else if (when_full == WhenFull::wait) {
    // Files get half of the room, so that they never crowd out a camera.
    const auto direct = [&] { return !state.options.may_block && state.items.empty(); };
    const auto ready = [&] { return direct() ? !state.writing : state.has_room(state.options.capacity / 2); };
    while (!state.failed && !ready() && !stopping) state.progressed.wait_for(lock, poll_interval);
    if (!state.failed && direct() && !state.writing) {
      state.run({frame, std::move(write)}, lock);
      return true;
    }
  }
  try {
    if (!state.failed && !thread_.joinable()) start_serving();
  } catch (const Error&) {
    state.end_with(frame, within(state.options.name, std::current_exception()));
  }
  if (state.failed) return true;
  state.items.push_back({frame, std::move(write), bytes});
  state.bytes += bytes;
  if (!state.napping) state.work_came.notify_one();
  return true;
}

bool SinkQueue::has_room() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->has_room(state_->options.capacity);
}

void SinkQueue::close(const FrameInfo& frame, Write last, const std::atomic<bool>& stopping) {
  push(frame, std::move(last), 0, WhenFull::wait, stopping);
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  state.closing = true;
  Clock::time_point calm_until = Clock::now();
  while (!state.progressed.wait_for(lock, poll_interval, [&] { return state.idle(); })) {
    const Clock::time_point now = Clock::now();
    if (!stopping) calm_until = now;
    const Clock::time_point deadline = state.options.may_block
                                           ? calm_until + pipe_patience
                                           : std::max(calm_until, state.last_progress) + disk_patience;
    if (now < deadline) continue;
    const Error error(state.options.name + ": it was still blocked after the stop, so its last frames are missing; " +
                      "check the program or the disk that takes it");
    return state.end_with(frame, std::make_exception_ptr(error));
  }
}

std::vector<Failure> SinkQueue::take_failures() {
  const std::scoped_lock lock(state_->mutex);
  return std::exchange(state_->failures, {});
}

bool SinkQueue::failed() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->failed;
}

}
