#include <cmath>

#include "backends/opencv/operands.hpp"

namespace skerry::opencv {
namespace {

using cv::Mat;

void add_reduction(std::string op, std::function<cv::Scalar(const Params&, const Mat&)> reduce) {
  add_kernel({std::move(op), [reduce = std::move(reduce)](const Operation& operation, Call& call) {
                const Tensor& out = call.outputs[0].tensor();
                const cv::Scalar result =
                    call.types[0].bytes() == 0 ? cv::Scalar() : reduce(operation.params, flat_mat(call.inputs[0]));
                Tensor::of(out.dtype(), out.shape(), std::span(&result[0], out.elements())).copy_to(out);
              }});
}

/// NaN counts as the infinity that never wins.
cv::Scalar extreme(const Mat& given, bool greatest) {
  const Mat mat = without_nan(given, greatest ? -HUGE_VAL : HUGE_VAL);
  cv::Scalar result;
  Mat channel = mat;
  for (int c = 0; c < mat.channels(); ++c) {
    if (mat.channels() > 1) cv::extractChannel(mat, channel, c);
    cv::minMaxIdx(channel, greatest ? nullptr : &result[c], greatest ? &result[c] : nullptr);
  }
  return result;
}

/// OpenCV adds neighbouring floats and i32s in their own type, which loses bits or overflows.
Mat summable(const Mat& mat) { return mat.depth() >= CV_32S ? in_depth(mat, CV_64F) : mat; }

void histogram(const Operation& operation, Call& call) {
  const Mat image = as_mat(call.inputs[0].image());
  const int bins = operation.params.integer("bins");
  const std::array range{static_cast<float>(operation.params.number("low")),
                         static_cast<float>(operation.params.number("high"))};
  const float* ranges = range.data();
  Mat counts = flat_mat(call.outputs[0]).reshape(1, image.channels());
  counts = 0;
  // OpenCV gives its counts as floats, which are exact only this far.
  const int band = std::max(1, (1 << 24) / image.cols);
  for (int top = 0; top < image.rows; top += band) {
    const Mat rows = image.rowRange(top, std::min(top + band, image.rows));
    for (int channel = 0; channel < image.channels(); ++channel) {
      Mat part;
      cv::calcHist(&rows, 1, &channel, cv::noArray(), part, 1, &bins, &ranges);
      counts.row(channel) += in_depth(part, CV_32S).reshape(1, 1);
    }
  }
}

const bool added = [] {
  add_reduction("reduce_sum", [](const Params&, const Mat& mat) { return cv::sum(summable(mat)); });
  add_reduction("reduce_mean", [](const Params&, const Mat& mat) { return cv::mean(summable(mat)); });
  add_reduction("reduce_min", [](const Params&, const Mat& mat) { return extreme(mat, false); });
  add_reduction("reduce_max", [](const Params&, const Mat& mat) { return extreme(mat, true); });
  add_reduction("reduce_norm", [](const Params& params, const Mat& mat) {
    const std::string& norm = params.text("norm");
    if (norm == "inf") return cv::norm(summable(without_nan(mat, 0)), cv::NORM_INF);
    return cv::norm(summable(mat), norm == "l1" ? cv::NORM_L1 : cv::NORM_L2);
  });
  add_reduction("count_non_zero", [](const Params&, const Mat& mat) { return cv::countNonZero(mat.reshape(1)); });
  return add_kernel({"histogram", histogram});
}();

}  // namespace
}  // namespace skerry::opencv
