#pragma once

#include <mutex>
#include <set>

#include "skerry/job.hpp"

namespace skerry::job {

/// Calls the user's callbacks, one at a time, and never after `close`: a thread that was left behind may outlive what
/// they refer to.
class Reporter {
 public:
  Reporter(std::function<void(const Failure&)> on_failure, std::function<void(const std::string&)> note)
      : on_failure_(std::move(on_failure)), note_(std::move(note)) {}

  void report(const Failure& failure) {
    const std::scoped_lock lock(mutex_);
    if (on_failure_) on_failure_(failure);
  }
  void note(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (note_) note_(text);
  }
  /// For what each feed would say again.
  void note_once(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (noted_.insert(text).second && note_) note_(text);
  }
  bool hears_notes() {
    const std::scoped_lock lock(mutex_);
    return note_ != nullptr;
  }
  void close() {
    const std::scoped_lock lock(mutex_);
    on_failure_ = nullptr;
    note_ = nullptr;
  }

 private:
  std::mutex mutex_;
  std::function<void(const Failure&)> on_failure_;
  std::function<void(const std::string&)> note_;
  std::set<std::string> noted_;
};

/// A failure with its message, which names the source unless it is a sink's.
Failure failure_of(Failure::Scope scope, const FrameInfo& frame, const std::exception_ptr& error);

bool is_usage_error(const std::exception_ptr& error);

}
