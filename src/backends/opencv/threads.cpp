// OpenCV has one parallel backend and one thread count for the process. Where Skerry is its only user, Skerry installs
// a backend that follows the thread budget. Where the host program uses it too, both stay the host's, and a kernel for
// which those threads are too many runs its loops serially.

#include "backends/opencv/threads.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <opencv2/core/parallel/parallel_backend.hpp>
#include <opencv2/core/utility.hpp>

#include "platform/sole_user.hpp"

namespace skerry::opencv {
namespace {

/// Runs OpenCV's loops in the caller's arena. In an arena of their own they would exceed the thread budget.
class CallersArena final : public cv::parallel::ParallelForAPI {
 public:
  void parallel_for(int tasks, FN_parallel_for_body_cb_t body, void* data) override {
    if (getNumThreads() == 1) return body(0, tasks, data);
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(tbb::blocked_range(0, tasks), [&](const auto& part) { body(part.begin(), part.end(), data); });
    });
  }
  int getThreadNum() const override { return std::max(0, tbb::this_task_arena::current_thread_index()); }
  int getNumThreads() const override { return tbb::this_task_arena::max_concurrency(); }
  /// Skerry never calls this. So OpenCV has gained another user, who gets its default backend back.
  int setNumThreads(int /*threads*/) override {
    cv::parallel::setParallelForBackend(std::shared_ptr<ParallelForAPI>(), false);
    return getNumThreads();
  }
  const char* getName() const override { return "skerry"; }
};

const bool backend_is_taken = [] {
  if (!is_sole_user_of({"libopencv_"})) return false;
  // Never destroyed, since it may remove itself.
  static const auto* const backend = new std::shared_ptr(std::make_shared<CallersArena>());
  cv::parallel::setParallelForBackend(*backend, false);
  return true;
}();

}  // namespace

void within_thread_budget(const std::function<void()>& kernel) {
  if (cv::getNumThreads() <= tbb::this_task_arena::max_concurrency()) return kernel();
  // A loop of one step stays on this thread, and OpenCV runs the loops nested in it serially. It tracks nesting with
  // one flag for all threads, so a loop may still spread if another kernel has just cleared that.
  cv::parallel_for_({0, 1}, [&](const cv::Range& /*step*/) { kernel(); });
}

}  // namespace skerry::opencv
