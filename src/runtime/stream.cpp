#include "skerry/stream.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>

#include "core/fail.hpp"
#include "runtime/feed_reader.hpp"
#include "runtime/job.hpp"
#include "runtime/runtime.hpp"

namespace skerry {
namespace {

/// How long a stream's destructor waits for a source that ignores `cancel`, before it leaves that reader behind.
constexpr auto patience = std::chrono::milliseconds(300);

/// A frame that has been read, with its plan.
struct Arrival {
  Reading reading;
  std::shared_ptr<const LoadedPlan> plan;
  std::int64_t index = 0;
};

/// One feed of a stream. All but `reader` and `cancelled` is guarded by the stream's mutex.
struct Lane {
  Lane(Feed feed, const std::vector<InputSpec>& inputs) : reader(std::move(feed), inputs) {}

  FeedReader reader;
  int number = 0;
  std::thread thread;
  std::condition_variable room;
  std::atomic<bool> cancelled = false;
  /// Its thread is inside a source's `read`, or has ended.
  bool reading = false;
  bool ended = false;

  /// The frames in flight, in order. Each is filled in when it is done.
  std::deque<std::optional<Result>> results;
  std::size_t window = 1;
  int running = 0;
  std::shared_ptr<Sequence> sequence;
  /// The newest frame of a live source, while the window is full.
  std::optional<Arrival> waiting;
  std::int64_t dropped = 0;
  double gap = 0;
};

/// Enough frames to keep every worker and request busy. A live source gets no more than can run at once, since any more
/// would only grow old in a queue. A budget of one thread reads and computes in turns.
std::size_t default_window(const Plan& plan, bool live) {
  int widest = plan.threads;
  int narrowest = plan.threads;
  for (const Step& step : plan.steps) {
    if (!step.model) continue;
    const bool mapped = std::ranges::find(step.mapped, true) != step.mapped.end();
    const int requests = step.pool.async ? step.pool.requests : std::min(step.pool.requests, plan.threads);
    widest = std::max(widest, requests * (mapped ? 1 : step.pool.batch));
    narrowest = std::min(narrowest, requests);
  }
  if (widest == 1) return 1;
  return live ? std::max(2, narrowest) : widest + plan.threads;
}

/// What a stream shares with its readers, one of which may outlive it.
class Flow : public std::enable_shared_from_this<Flow> {
 public:
  Flow(std::shared_ptr<Runtime> runtime, StreamOptions options) : runtime_(std::move(runtime)), options_(options) {
    if (options_.in_flight < 0) refuse("in_flight is {}; give a positive number, or 0", options_.in_flight);
  }

  /// All at once, so that a consumer does not see the first end before the last has begun.
  int add(std::vector<Feed> feeds) {
    std::vector<std::shared_ptr<Lane>> added;
    added.reserve(feeds.size());
    for (Feed& feed : feeds) added.push_back(std::make_shared<Lane>(std::move(feed), runtime_->inputs()));
    const std::scoped_lock lock(mutex_);
    if (stopped_) fail("a feed was added to a stream that has stopped; start a new stream");
    for (const std::shared_ptr<Lane>& lane : added) {
      lane->number = feeds_++;
      lane->thread = std::thread([self = shared_from_this(), lane] { self->read(*lane); });
      lanes_.push_back(lane);
    }
    return feeds_ - 1;
  }

  std::optional<Result> pull() {
    std::list<std::shared_ptr<Lane>> finished;
    std::unique_lock lock(mutex_);
    while (!stopped_) {
      reap(finished);
      const auto ready = std::ranges::find_if(
          lanes_, [](const auto& lane) { return !lane->cancelled && !lane->results.empty() && lane->results.front(); });
      if (ready != lanes_.end()) {
        Lane& lane = **ready;
        // The feed goes to the back, so that none starves the others.
        lanes_.splice(lanes_.end(), lanes_, ready);
        std::optional<Result> result = std::move(lane.results.front());
        lane.results.pop_front();
        if (lane.waiting && lane.results.size() < lane.window) launch(lane, *std::exchange(lane.waiting, {}));
        lane.room.notify_one();
        return result;
      }
      if (std::ranges::all_of(lanes_, [](const auto& lane) { return lane->cancelled.load(); })) break;
      changed_.wait(lock);
    }
    return std::nullopt;
  }

  void stop() {
    std::unique_lock lock(mutex_);
    if (std::exchange(stopped_, true)) return;
    const std::list<std::shared_ptr<Lane>> lanes = lanes_;
    for (const auto& lane : lanes) {
      lane->cancelled = true;
      lane->room.notify_one();
    }
    changed_.notify_all();
    lock.unlock();
    for (const auto& lane : lanes) lane->reader.cancel();
  }

  void close() {
    stop();
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, patience,
                      [&] { return std::ranges::all_of(lanes_, [](const auto& lane) { return lane->ended; }); });
    changed_.wait(lock, [&] {
      return std::ranges::all_of(lanes_,
                                 [](const auto& lane) { return lane->running == 0 && (lane->ended || lane->reading); });
    });
    const std::list<std::shared_ptr<Lane>> lanes = std::move(lanes_);
    std::vector<std::thread> ended;
    for (const auto& lane : lanes) lane->ended ? ended.push_back(std::move(lane->thread)) : lane->thread.detach();
    lock.unlock();
    for (std::thread& thread : ended) thread.join();
  }

 private:
  /// Moves out the feeds that have nothing more to give. The caller frees them once it has let go of the mutex.
  void reap(std::list<std::shared_ptr<Lane>>& finished) {
    for (auto next = lanes_.begin(); next != lanes_.end();) {
      const auto lane = next++;
      if (!(*lane)->ended || (*lane)->running > 0 || (!(*lane)->results.empty() && !(*lane)->cancelled)) continue;
      (*lane)->thread.join();
      finished.splice(finished.end(), lanes_, lane);
    }
  }

  void read(Lane& lane) {
    pthread_setname_np(pthread_self(), "skerry reader");
    bool live = false;
    for (std::int64_t index = 0;; ++index) {
      std::unique_lock lock(mutex_);
      lane.room.wait(lock, [&] { return live || lane.cancelled || lane.results.size() < lane.window; });
      if (lane.cancelled) break;
      lane.reading = true;
      lock.unlock();
      std::optional<Reading> reading = lane.reader.read();
      lock.lock();
      lane.reading = false;
      if (!reading || lane.cancelled) {
        lock.unlock();
        break;
      }
      lock.unlock();
      Arrival arrival{std::move(*reading), nullptr, index};
      try {
        if (!arrival.reading.frame.error) arrival.plan = runtime_->plan_for(arrival.reading.inputs);
      } catch (...) {
        arrival.reading.frame.error = std::current_exception();
      }
      live = arrival.reading.live;
      admit(lane, std::move(arrival));
    }
    const std::scoped_lock lock(mutex_);
    lane.ended = true;
    changed_.notify_all();
  }

  void admit(Lane& lane, Arrival arrival) {
    std::optional<Arrival> dropped;
    std::unique_lock lock(mutex_);
    if (options_.in_flight > 0) {
      lane.window = options_.in_flight;
    } else if (arrival.plan && (!lane.sequence || &lane.sequence->loaded() != arrival.plan.get())) {
      lane.window = default_window(arrival.plan->plan(), arrival.reading.live);
    }
    // An error is never dropped, and never makes a frame be dropped.
    if (!arrival.plan)
      lane.room.wait(lock, [&] { return lane.cancelled || (!lane.waiting && lane.results.size() < lane.window); });
    if (lane.cancelled) return;
    dropped = std::exchange(lane.waiting, {});
    lane.dropped += dropped ? 1 : 0;
    lane.gap += arrival.reading.frame.gap;
    if (arrival.reading.live && lane.results.size() >= lane.window) {
      lane.waiting = std::move(arrival);
    } else {
      launch(lane, std::move(arrival));
    }
  }

  /// The caller holds the mutex.
  void launch(Lane& lane, Arrival arrival) {
    const Reading& reading = arrival.reading;
    Result result(runtime_->signature(), {});
    result.source = reading.source;
    result.feed = lane.number;
    result.frame = arrival.index;
    result.time = reading.frame.time;
    result.utc = reading.frame.utc;
    result.gap = std::exchange(lane.gap, 0);
    result.dropped = std::exchange(lane.dropped, 0);
    result.error = reading.frame.error;
    // A deque's entries stay where they are while others come and go.
    std::optional<Result>& place = lane.results.emplace_back();
    if (result.error) {
      place = std::move(result);
      return changed_.notify_all();
    }
    if (!lane.sequence || &lane.sequence->loaded() != arrival.plan.get())
      lane.sequence = std::make_shared<Sequence>(arrival.plan);
    ++lane.running;
    JobOptions options{result.frame, result.time, reading.live || reading.single, &lane.cancelled};
    std::make_shared<Job>(runtime_->workers(), lane.sequence, reading.inputs, std::move(options))
        ->start([this, &lane, &place, result](LoadedPlan::Lease workspace, const std::exception_ptr& error) mutable {
          std::vector<Data> outputs;
          for (std::size_t index = 0; !error && index < result.names().size(); ++index)
            outputs.push_back(workspace->output(index));
          Result done(runtime_->signature(), std::move(outputs));
          static_cast<FrameInfo&>(done) = std::move(result);
          done.error = error;
          workspace.reset();
          const std::scoped_lock lock(mutex_);
          place = std::move(done);
          --lane.running;
          changed_.notify_all();
        });
  }

  std::shared_ptr<Runtime> runtime_;
  StreamOptions options_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<std::shared_ptr<Lane>> lanes_;
  int feeds_ = 0;
  bool stopped_ = false;
};

}

class Stream::Impl {
 public:
  explicit Impl(std::shared_ptr<Flow> shared) : flow(std::move(shared)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { flow->close(); }

  std::shared_ptr<Flow> flow;
};

Stream::Stream(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

int Stream::add(Feed feed) { return impl_->flow->add({std::move(feed)}); }
std::optional<Result> Stream::pull() { return impl_->flow->pull(); }
void Stream::stop() { impl_->flow->stop(); }

Stream start_stream(std::shared_ptr<Runtime> runtime, std::vector<Feed> feeds, const StreamOptions& options) {
  auto impl = std::make_unique<Stream::Impl>(std::make_shared<Flow>(std::move(runtime), options));
  impl->flow->add(std::move(feeds));
  return Stream(std::move(impl));
}

}
