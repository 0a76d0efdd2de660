#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace skerry::serve {

/// Hands each line to every listener. All share one bounded backlog, so one that never reads costs nothing more, and
/// holds up nobody.
class LineBroadcast {
 public:
  struct Line {
    /// The name of its source, as in `SourceStatus`.
    std::string source;
    /// With its line feed.
    std::string text;
  };

  struct Batch {
    /// Lines before these, of any source, that the listener was too slow for.
    std::int64_t missed = 0;
    std::vector<std::shared_ptr<const Line>> lines;
    /// No further line will come.
    bool ended = false;
  };

  /// Gets the lines from its start on. It must not outlive the broadcast.
  class Listener {
   public:
    explicit Listener(LineBroadcast& broadcast);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

    /// Empty if no line came within `patience`.
    Batch next(std::chrono::nanoseconds patience);

   private:
    LineBroadcast& broadcast_;
    std::int64_t next_ = 0;
  };

  bool has_listeners() const { return listeners_ > 0; }
  void send(Line line);
  void end();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> listeners_ = 0;
  std::deque<std::shared_ptr<const Line>> backlog_;
  std::size_t bytes_ = 0;
  /// The number of the first line in the backlog.
  std::int64_t first_ = 0;
  bool ended_ = false;
};

}
