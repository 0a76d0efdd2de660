#include "runtime/exit_guard.hpp"

#include <unistd.h>

#include <vector>

#include "platform/threads.hpp"

namespace skerry {
namespace {

/// A step that never returns must not keep the process from ending.
constexpr auto patience = std::chrono::seconds(5);

struct Entry {
  std::weak_ptr<void> owner;
  std::function<void(Clock::time_point)> halt;
};

struct Registry {
  std::mutex mutex;
  std::vector<Entry> all;
};

/// Never destroyed, since another thread may start a stream until the very end.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

/// A thread's own objects are destroyed before any static one, which no handler given to `atexit` can promise.
struct Guard {
  pid_t process = getpid();

  ~Guard() {
    // A child of `fork` has none of their threads, and the library may have been loaded by another than the
    // main one.
    if (this_thread_id() != process) return;
    std::unique_lock lock(registry().mutex);
    const std::vector<Entry> open = std::move(registry().all);
    lock.unlock();
    const Clock::time_point deadline = Clock::now() + patience;
    for (const Entry& each : open)
      if (const std::shared_ptr<void> alive = each.owner.lock()) each.halt(deadline);
  }
};

const bool guarded = [] {
  thread_local const Guard guard;
  return true;
}();

}

void halt_at_exit(std::weak_ptr<void> owner, std::function<void(Clock::time_point)> halt) {
  const std::scoped_lock lock(registry().mutex);
  std::erase_if(registry().all, [](const Entry& each) { return each.owner.expired(); });
  registry().all.push_back({std::move(owner), std::move(halt)});
}

}
