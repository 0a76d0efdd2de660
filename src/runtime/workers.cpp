#include "runtime/workers.hpp"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <system_error>

#include "core/fail.hpp"
#include "platform/cpu_quota.hpp"
#include "platform/threads.hpp"

namespace skerry {
namespace {

/// The workers that this thread is one of, if any.
thread_local const Workers* own_workers = nullptr;

}

int available_threads() { return within_cpu_quota(tbb::info::default_concurrency()); }

std::thread start_thread(const char* name, std::function<void()> work) {
  try {
    return std::thread([name, work = std::move(work)] {
      name_this_thread(name);
      work();
    });
  } catch (const std::system_error& error) {
    fail("cannot start another thread ({}); use fewer threads or sources, or raise the limit on processes or memory",
         error.what());
  }
}

Workers::Workers(int threads)
    : threads_(threads),
      whole_machine_(threads >= tbb::info::default_concurrency()),
      arena_(std::min(threads, available_threads())) {}

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : pool_) thread.join();
}

tbb::task_arena& Workers::serial_arena() {
  thread_local tbb::task_arena arena(1);
  return arena;
}

void Workers::start() {
  const std::scoped_lock lock(mutex_);
  pool_.reserve(threads_);
  while (std::ssize(pool_) < threads_) pool_.push_back(start_thread("skerry worker", [this] { work(); }));
}

void Workers::enqueue(std::uint64_t age, Task task) {
  const std::scoped_lock lock(mutex_);
  insist([&] { ready_.emplace(age, std::move(task)); });
  // A chain of steps stays on the worker that has its data in the cache.
  if (own_workers != this) wake_.notify_one();
}

void Workers::enqueue_at(Clock::time_point time, Task task) {
  const std::scoped_lock lock(mutex_);
  insist([&] { timers_.emplace(time, std::move(task)); });
  wake_.notify_one();
}

bool Workers::alone() {
  const std::scoped_lock lock(mutex_);
  return busy_ == 1 && ready_.empty();
}

void Workers::work() {
  own_workers = this;
  std::unique_lock lock(mutex_);
  while (true) {
    Task task;
    if (!timers_.empty() && timers_.begin()->first <= Clock::now()) {
      task = std::move(timers_.extract(timers_.begin()).mapped());
    } else if (!ready_.empty()) {
      task = std::move(ready_.extract(ready_.begin()).mapped());
    } else if (ending_) {
      return;
    } else if (timers_.empty()) {
      wake_.wait(lock);
    } else {
      wake_.wait_until(lock, Clock::time_point(timers_.begin()->first));
    }
    if (!task) continue;
    if (!ready_.empty() || !timers_.empty()) wake_.notify_one();
    ++busy_;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    --busy_;
  }
}

}
