#include "backends/opencv/table.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <mutex>
#include <opencv2/core/parallel/parallel_backend.hpp>

#include "core/fail.hpp"
#include "core/kernel_table.hpp"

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
  int setNumThreads(int /*threads*/) override { return getNumThreads(); }
  const char* getName() const override { return "skerry"; }
};

}

bool add_kernel(Kernel kernel) {
  kernel.run = [run = std::move(kernel.run)](const Operation& operation, Call& call) {
    static std::once_flag once;
    std::call_once(once, [] { cv::parallel::setParallelForBackend(std::make_shared<CallersArena>(), false); });
    try {
      run(operation, call);
    } catch (const cv::Exception& error) {
      fail("OpenCV's {} failed: {}", error.func, error.err);
    }
  };
  return skerry::add_kernel("opencv", std::move(kernel));
}

bool add_mat_kernel(std::string op, MatKernel run, std::function<Verdict(const Operation&)> supports) {
  auto on_matrices = [run = std::move(run)](const Operation& operation, Call& call) {
    std::vector<cv::Mat> in;
    in.reserve(call.inputs.size());
    for (const Data& input : call.inputs)
      in.push_back(input.kind() == Kind::image ? as_mat(input.image()) : as_mat(input.tensor()));
    const cv::Mat target = as_mat(call.outputs[0].image());
    cv::Mat out = target;
    run(operation, in, out);
    invariant(out.size == target.size && out.type() == target.type());
    if (out.data != target.data) out.copyTo(target);
  };
  return add_kernel({std::move(op), std::move(on_matrices), std::move(supports)});
}

int border_of(const Params& params) {
  const std::string& name = params.text("border");
  if (name == "constant") return cv::BORDER_CONSTANT;
  if (name == "replicate") return cv::BORDER_REPLICATE;
  if (name == "reflect") return cv::BORDER_REFLECT;
  return name == "wrap" ? cv::BORDER_WRAP : cv::BORDER_REFLECT_101;
}

}
