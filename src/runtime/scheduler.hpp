#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "runtime/runtime.hpp"
#include "skerry/stream.hpp"

namespace skerry {

/// The inside of a `Stream`: a reader thread and a window of frames in flight for each feed. The readers share it,
/// because one whose source hangs may outlive the stream.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  Scheduler(std::shared_ptr<Runtime> runtime, StreamOptions options);

  /// All at once, so that a consumer does not see the first end before the last has begun. Returns the last's number.
  int add(std::vector<Feed> feeds);
  std::optional<Result> pull(std::optional<Clock::time_point> deadline);
  bool ended();
  /// Cancels one feed, or the whole stream.
  void cancel(std::optional<int> number);
  /// See `StreamControl::replace`.
  void replace(std::shared_ptr<Runtime> runtime, Feed sources);
  /// Stops, and waits until no work is in flight or the deadline has come.
  void halt(Clock::time_point deadline);
  /// Halts for as long as it takes, and lets go of the feeds.
  void close();

 private:
  struct Arrival;
  struct Pending;
  struct OpenFeed;
  struct Replacement {
    std::shared_ptr<Runtime> runtime;
    Feed sources;
  };
  using OpenFeeds = std::list<std::shared_ptr<OpenFeed>>;

  bool exhausted() const;
  void reap(OpenFeeds& finished);
  void read(OpenFeed& feed);
  std::optional<Arrival> next_arrival(OpenFeed& feed, bool hold_back);
  void find_plan(OpenFeed& feed, Arrival& arrival);
  void drain(OpenFeed& feed);
  void admit(OpenFeed& feed, Arrival arrival);
  void launch(OpenFeed& feed, Arrival arrival);
  void start_run(OpenFeed& feed, const Arrival& arrival, Pending& pending);
  Result result_of(Pending& pending, const Workspace* workspace, const std::exception_ptr& error) const;
  void tell_once(const std::string& title, const std::string& note);

  /// A replacement changes it on the reader's thread, under the mutex, while no frame is in flight.
  std::shared_ptr<Runtime> runtime_;
  StreamOptions options_;

  std::mutex mutex_;
  std::condition_variable changed_;
  OpenFeeds feeds_;
  int added_ = 0;
  bool stopped_ = false;
  std::optional<Replacement> replacement_;
  /// The steps whose note has been told.
  std::set<std::string> noted_;
};

}
