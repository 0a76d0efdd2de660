#pragma once

#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/insist.hpp"

namespace skerry {

using Clock = std::chrono::steady_clock;

/// The cores that this process may use.
int available_threads();

/// Throws an `Error` where the system allows no more threads. Debuggers and profilers show `name`.
std::thread start_thread(const char* name, std::function<void()> work);

/// The thread budget: workers that take ready tasks, oldest frame first, and sleep when there is none.
class Workers {
 public:
  /// Tasks must not throw.
  using Task = std::function<void()>;

  explicit Workers(int threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  int threads() const { return threads_; }
  /// Whether the budget is every core that the process may use, so that no other thread can exceed it.
  bool whole_machine() const { return whole_machine_; }
  /// Orders the frames of all sources by when they were started, which is fair among them.
  std::uint64_t next_age() { return next_age_++; }

  /// Comes before any task, on a thread whose caller can be told that it failed. Later calls do nothing.
  void start();
  /// `age` is the number of the task's frame. A worker posts only as its own task ends, and then looks for work itself.
  template <class Work>
  void post(std::uint64_t age, Work work) {
    enqueue(age, insist([&] { return Task(std::move(work)); }));
  }
  /// The task is dropped if the workers end before then.
  template <class Work>
  void post_at(Clock::time_point time, Work work) {
    enqueue_at(time, insist([&] { return Task(std::move(work)); }));
  }

  /// Runs kernels on this thread. Their parallel loops use the whole budget if `wide`, and else stay on this thread,
  /// which is faster while other frames keep the other workers busy.
  template <class Kernels>
  void run_kernels(bool wide, const Kernels& kernels) {
    // oneTBB's own arena is then the right one, and entering another would only cost time.
    if (whole_machine_ && (wide || threads_ == 1)) return kernels();
    (wide && threads_ > 1 ? arena_ : serial_arena()).execute(kernels);
  }
  /// Whether the calling worker is the only one with something to do.
  bool alone();

 private:
  static tbb::task_arena& serial_arena();
  void enqueue(std::uint64_t age, Task task);
  void enqueue_at(Clock::time_point time, Task task);
  void work();

  int threads_;
  bool whole_machine_;
  std::atomic<std::uint64_t> next_age_ = 0;
  tbb::task_arena arena_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::multimap<std::uint64_t, Task> ready_;
  std::multimap<Clock::time_point, Task> timers_;
  std::vector<std::thread> pool_;
  int busy_ = 0;
  bool ending_ = false;
};

}
