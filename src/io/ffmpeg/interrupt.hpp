#pragma once

#include <atomic>
#include <chrono>
#include <limits>

namespace skerry::io {

/// Seconds on a clock that never goes back.
inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Ends FFmpeg's waits: for good once cancelled, or when a deadline passes.
class Interrupt {
 public:
  void cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_; }
  void set_deadline(double seconds_from_now) { deadline_ = steady_seconds() + seconds_from_now; }
  bool due() const { return cancelled_ || steady_seconds() > deadline_; }

 private:
  std::atomic<bool> cancelled_ = false;
  std::atomic<double> deadline_ = std::numeric_limits<double>::infinity();
};

}
