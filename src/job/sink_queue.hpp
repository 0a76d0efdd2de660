#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>

#include "job/statistics.hpp"

namespace skerry::job {

/// Stands between the feeds and one sink, so that a sink that is slow or blocked holds up neither a camera nor a stop.
/// It runs the sink's writes in order, one at a time. A feed that can wait writes a regular file on its own thread, and
/// the queue starts a thread only for the other cases.
class SinkQueue {
 public:
  /// It owns all that it uses, since a write that is given up may outlive the job.
  using Write = std::function<void()>;

  struct Options {
    /// For messages, as in "the results".
    std::string name;
    /// In bytes.
    std::size_t capacity = 0;
    /// Whether a write may wait for another program.
    bool may_block = false;
    /// Is asked after a write has thrown. Without it, the first failure ends the sink.
    std::function<bool(const std::exception_ptr&)> is_fatal;
    /// Is run as a write, whenever there has been none for half a second, until `close`.
    Write when_idle;
  };

  /// `exceed` is for a write that `has_room` has promised a place.
  enum class WhenFull : std::uint8_t { wait, drop, exceed };

  SinkQueue(Options options, std::shared_ptr<Statistics> statistics);
  SinkQueue(const SinkQueue&) = delete;
  SinkQueue& operator=(const SinkQueue&) = delete;
  /// Forgets the writes that have not begun. It leaves its thread behind if that is still in one.
  ~SinkQueue();

  /// Returns false if it was dropped. `frame` is for the failure, should it fail. Once `stopping` is set, it does not
  /// wait for room, but exceeds the capacity.
  bool push(const FrameInfo& frame, Write write, std::size_t bytes, WhenFull when_full,
            const std::atomic<bool>& stopping);
  /// Whether a write would be taken now, and not dropped.
  bool has_room() const;
  /// Waits for all writes and then for `last`. Once `stopping` is set, a sink that is blocked fails after some seconds.
  void close(const FrameInfo& frame, Write last, const std::atomic<bool>& stopping);

  /// Those since the last call.
  std::vector<Failure> take_failures();
  /// Whether the sink has failed for good. It then ignores all writes.
  bool failed() const;

 private:
  struct State;
  void start_serving();

  std::shared_ptr<State> state_;
  std::thread thread_;
};

/// What a result counts for in a queue: about the memory that it holds on to.
std::size_t weight_of(const Result& result);
/// A few seconds of small frames, or a few large ones.
inline constexpr std::size_t result_queue_capacity = std::size_t{64} << 20;

}
