#include "backends/opencv/table.hpp"

#include "backends/opencv/threads.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"

namespace skerry::opencv {

bool add_kernel(Kernel kernel) {
  kernel.run = [run = std::move(kernel.run)](const Operation& operation, Call& call) {
    try {
      within_thread_budget([&] { run(operation, call); });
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
