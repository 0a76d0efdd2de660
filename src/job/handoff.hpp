#pragma once

#include <deque>
#include <optional>

#include "job/statistics.hpp"

namespace skerry::job {

/// Passes results from the feeds' threads to the threads that call `Job::pull`, oldest first.
class Handoff {
 public:
  /// A result is counted as it is taken, so that the statistics agree with what the taker has seen.
  explicit Handoff(Statistics& statistics) : statistics_(statistics) {}

  /// One feed's side.
  class Giver {
   public:
    explicit Giver(Handoff& handoff) : handoff_(handoff) {}

    /// Waits until the result has been taken. It returns false if the feed was cancelled first.
    bool give(Result result);
    /// Waits until `take` has been called again, so that a camera's next result does not grow old in here.
    void await_demand();
    void cancel();

   private:
    friend class Handoff;
    Handoff& handoff_;
    std::condition_variable taken_;
    std::optional<Result> result_;
    std::uint64_t served_by_ = 0;
    bool cancelled_ = false;
  };

  /// For `take`, from before its caller looked at the job.
  std::uint64_t wakes() const;
  /// Gives nothing at the deadline, or if there have been other `wakes` than these.
  std::optional<Result> take(Clock::time_point deadline, std::uint64_t wakes);
  /// Has those who wait in `take` look at the job again.
  void wake();

 private:
  Statistics& statistics_;
  mutable std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable demanded_;
  std::deque<Giver*> offers_;
  /// Counts the calls of `take`.
  std::uint64_t demands_ = 0;
  std::uint64_t wakes_ = 0;
};

}
