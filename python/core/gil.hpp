// Three rules keep Skerry's threads and Python's lock apart. No thread waits for Skerry while it holds the lock. Only
// Python ops take the lock from Skerry's side. Letting go of a Python object never needs the lock.
#pragma once

#include <Python.h>

#include <functional>
#include <future>
#include <utility>

#include "skerry/tensor.hpp"

namespace skerry::python {

/// A reference that any thread may drop. The object is released by the next `release_dropped`.
Owner hold(PyObject* object);
/// Null unless the owner came from `hold`.
PyObject* held(const Owner& owner);
void release_dropped();

class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* state_;
};

template <class Work>
auto unlocked(Work&& work) {
  const Unlocked scope;
  return std::forward<Work>(work)();
}

/// Enters Python for work that its exit must wait for, such as a kernel's. Throws once the interpreter is exiting.
class Callback {
 public:
  Callback();
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback();

  static bool on_this_thread();

 private:
  PyGILState_STATE state_;
};

/// Refuses the callbacks of other threads from now on, and tells whether those that were running have ended.
bool end_callbacks();

/// Does the work on a thread of its own, which `wait_for_unlocked_threads` waits for.
std::shared_future<void> in_background(std::function<void()> work);
/// For after the interpreter's end: other threads must leave Skerry before its libraries are torn down.
void wait_for_unlocked_threads();

}  // namespace skerry::python
