#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "runtime/runtime.hpp"
#include "skerry/stream.hpp"

namespace skerry {

/// The inside of a `Stream`: a reader thread and a window of frames in flight for each feed. The readers share it,
/// because one whose source hangs may outlive the stream.
class Flow : public std::enable_shared_from_this<Flow> {
 public:
  Flow(std::shared_ptr<Runtime> runtime, StreamOptions options);

  /// All at once, so that a consumer does not see the first end before the last has begun. Returns the last's number.
  int add(std::vector<Feed> feeds);
  std::optional<Result> pull(std::optional<Clock::time_point> deadline);
  bool ended();
  /// Cancels one feed, or the whole stream.
  void cancel(std::optional<int> feed);
  /// Stops, and waits until no work is in flight or the deadline has come.
  void halt(Clock::time_point deadline);
  /// Halts for as long as it takes, and lets go of the feeds.
  void close();

 private:
  struct Arrival;
  struct Lane;
  using Lanes = std::list<std::shared_ptr<Lane>>;

  bool exhausted() const;
  void reap(Lanes& finished);
  void read(Lane& lane);
  std::optional<Arrival> next_arrival(Lane& lane, std::int64_t index, bool hold_back);
  void admit(Lane& lane, Arrival arrival);
  void launch(Lane& lane, const Arrival& arrival);

  std::shared_ptr<Runtime> runtime_;
  StreamOptions options_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Lanes lanes_;
  int feeds_ = 0;
  bool stopped_ = false;
};

}
