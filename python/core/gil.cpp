#include "gil.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

namespace skerry::python {
namespace {

using namespace std::chrono_literals;

/// Never destroyed, since a thread may drop a reference while the process exits.
struct Dropped {
  std::mutex mutex;
  std::vector<PyObject*> objects;
}& dropped = *new Dropped;

struct Drop {
  void operator()(const void* object) const {
    const std::scoped_lock lock(dropped.mutex);
    dropped.objects.push_back(static_cast<PyObject*>(const_cast<void*>(object)));
  }
};

std::atomic<int> unlocked_threads = 0;
std::atomic<int> callbacks = 0;
std::atomic<bool> exiting = false;
thread_local bool exits_here = false;
thread_local int callback_depth = 0;

// The child of a fork has none of the other threads to wait for.
[[maybe_unused]] const int fork_handled = pthread_atfork(nullptr, nullptr, [] {
  unlocked_threads = 0;
  callbacks = callback_depth;
});

}  // namespace

Owner hold(PyObject* object) { return {static_cast<const void*>(Py_NewRef(object)), Drop()}; }

PyObject* held(const Owner& owner) {
  return std::get_deleter<Drop>(owner) ? static_cast<PyObject*>(const_cast<void*>(owner.get())) : nullptr;
}

void release_dropped() {
  std::vector<PyObject*> objects;
  {
    const std::scoped_lock lock(dropped.mutex);
    objects.swap(dropped.objects);
  }
  for (PyObject* object : objects) Py_DECREF(object);
}

Unlocked::Unlocked() {
  ++unlocked_threads;
  state_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  --unlocked_threads;
  try {
    PyEval_RestoreThread(state_);
    release_dropped();
  } catch (const abi::__forced_unwind&) {
    // An exiting Python ends its daemon threads by unwinding them, which would abort the process from here.
    while (true) pause();
  }
}

Callback::Callback() {
  ++callbacks;
  if (exiting && !exits_here) {
    --callbacks;
    throw Error("Python is exiting; close streams and join threads before the program ends");
  }
  ++callback_depth;
  state_ = PyGILState_Ensure();
}

Callback::~Callback() {
  release_dropped();
  PyGILState_Release(state_);
  --callback_depth;
  --callbacks;
}

bool Callback::on_this_thread() { return callback_depth > 0; }

bool end_callbacks() {
  exits_here = true;
  exiting = true;
  return callbacks == 0;
}

std::shared_future<void> in_background(std::function<void()> work) {
  std::packaged_task<void()> task(std::move(work));
  const std::shared_future<void> done = task.get_future();
  ++unlocked_threads;
  std::thread([task = std::move(task)]() mutable {
    task();
    --unlocked_threads;
  }).detach();
  return done;
}

void wait_for_unlocked_threads() {
  // One that writes to a full pipe may never come back.
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (unlocked_threads > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
}

}  // namespace skerry::python
