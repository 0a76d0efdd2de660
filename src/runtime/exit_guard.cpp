#include "runtime/exit_guard.hpp"

#include <unistd.h>

#include <vector>

namespace skerry {
namespace {

/// A step that never returns must not keep the process from ending.
constexpr auto patience = std::chrono::seconds(5);

struct Flows {
  std::mutex mutex;
  std::vector<std::weak_ptr<Flow>> all;
};

/// Never destroyed, since another thread may start a stream until the very end.
Flows& flows() {
  static auto* const instance = new Flows;
  return *instance;
}

/// A thread's own objects are destroyed before any static one, which no handler given to `atexit` can promise.
struct Guard {
  pid_t process = getpid();

  ~Guard() {
    // A child of `fork` has none of the flows' threads, and the library may have been loaded by another than the main
    // one.
    if (gettid() != process) return;
    std::unique_lock lock(flows().mutex);
    const std::vector<std::weak_ptr<Flow>> open = std::move(flows().all);
    lock.unlock();
    const Clock::time_point deadline = Clock::now() + patience;
    for (const std::weak_ptr<Flow>& each : open)
      if (const std::shared_ptr<Flow> flow = each.lock()) flow->halt(deadline);
  }
};

const bool guarded = [] {
  thread_local const Guard guard;
  return true;
}();

}

void halt_at_exit(const std::shared_ptr<Flow>& flow) {
  const std::scoped_lock lock(flows().mutex);
  std::erase_if(flows().all, [](const std::weak_ptr<Flow>& each) { return each.expired(); });
  flows().all.push_back(flow);
}

}
