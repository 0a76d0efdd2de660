#pragma once

// Small tools for time and waiting.

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "runtime/workers.hpp"

namespace skerry::job {

inline double seconds_in(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

/// The time at which `patience` runs out, which may be never.
inline Clock::time_point deadline_after(std::chrono::nanoseconds patience) {
  const Clock::time_point now = Clock::now();
  return patience < Clock::time_point::max() - now ? now + patience : Clock::time_point::max();
}

/// Lets a number of threads at a time through, with `std::scoped_lock`. GCC 12's `std::counting_semaphore` can miss a
/// wake-up.
class Semaphore {
 public:
  explicit Semaphore(int count) : free_(count) {}

  void lock() {
    std::unique_lock lock(mutex_);
    released_.wait(lock, [&] { return free_ > 0; });
    --free_;
  }
  void unlock() {
    const std::scoped_lock lock(mutex_);
    ++free_;
    released_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  int free_;
};

}
