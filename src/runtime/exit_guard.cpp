#include "runtime/exit_guard.hpp"

#include <unistd.h>

#include <vector>

namespace skerry {
namespace {

/// A step that never returns must not keep the process from ending.
constexpr auto patience = std::chrono::seconds(5);

struct Schedulers {
  std::mutex mutex;
  std::vector<std::weak_ptr<Scheduler>> all;
};

/// Never destroyed, since another thread may start a stream until the very end.
Schedulers& schedulers() {
  static auto* const instance = new Schedulers;
  return *instance;
}

/// A thread's own objects are destroyed before any static one, which no handler given to `atexit` can promise.
struct Guard {
  pid_t process = getpid();

  ~Guard() {
    // A child of `fork` has none of the schedulers' threads, and the library may have been loaded by another than the
    // main one.
    if (gettid() != process) return;
    std::unique_lock lock(schedulers().mutex);
    const std::vector<std::weak_ptr<Scheduler>> open = std::move(schedulers().all);
    lock.unlock();
    const Clock::time_point deadline = Clock::now() + patience;
    for (const std::weak_ptr<Scheduler>& each : open)
      if (const std::shared_ptr<Scheduler> scheduler = each.lock()) scheduler->halt(deadline);
  }
};

const bool guarded = [] {
  thread_local const Guard guard;
  return true;
}();

}

void halt_at_exit(const std::shared_ptr<Scheduler>& scheduler) {
  const std::scoped_lock lock(schedulers().mutex);
  std::erase_if(schedulers().all, [](const std::weak_ptr<Scheduler>& each) { return each.expired(); });
  schedulers().all.push_back(scheduler);
}

}
