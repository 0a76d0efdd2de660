#include "backends/opencv/operands.hpp"

#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "ops/elementwise.hpp"

namespace skerry::opencv {
namespace {

Tensor broadcast(const Tensor& tensor, const Shape& shape) {
  Shape strides;
  while (strides.size() + tensor.shape().size() < shape.size()) strides.push_back(0);
  for (std::size_t axis = 0; axis < tensor.shape().size(); ++axis)
    strides.push_back(tensor.shape()[axis] == 1 ? 0 : tensor.strides()[axis]);
  return Tensor::view(tensor.dtype(), shape, tensor.data(), strides, tensor.owner());
}

cv::Mat clamped_to_int(const cv::Mat& mat) {
  if (is_ordinary(mat)) return mat;
  constexpr double least = std::numeric_limits<int>::min();
  constexpr double most = std::numeric_limits<int>::max();
  cv::Mat_<double> wide;
  mat.reshape(1).convertTo(wide, CV_64F);
  for (double& number : wide) number = number > least ? std::min(number, most) : least;
  return cv::Mat(wide).reshape(mat.channels());
}

}  // namespace

cv::Mat flat_mat(const Data& data) {
  if (data.kind() == Kind::image) return as_mat(data.image());
  const Tensor& tensor = data.tensor();
  if (tensor.elements() > std::numeric_limits<int>::max())
    fail("{} has too many elements for OpenCV; work on it in parts", to_string(tensor.type()));
  return as_mat(tensor.reshaped({tensor.shape().elements()}));
}

cv::Mat in_depth(const cv::Mat& mat, int depth) {
  if (mat.depth() == depth) return mat;
  cv::Mat converted;
  (depth <= CV_32S && (mat.depth() == CV_32F || mat.depth() == CV_64F) ? clamped_to_int(mat) : mat)
      .convertTo(converted, depth);
  return converted;
}

bool is_ordinary(const cv::Mat& mat) {
  constexpr double limit = 2e9;
  // The sum of squares is several times as quick, and nearly always settles it.
  return mat.depth() <= CV_32S || mat.dot(mat) < limit * limit || cv::checkRange(mat, true, nullptr, -limit, limit);
}

cv::Mat without_nan(const cv::Mat& mat, double replacement) {
  if (is_ordinary(mat)) return mat;
  cv::Mat copy = mat.clone();
  copy.reshape(1).setTo(replacement, where_nan(mat));
  return copy;
}

cv::Mat where_nan(const cv::Mat& mat) {
  const cv::Mat elements = mat.reshape(1);
  cv::Mat equal;
  cv::compare(elements, elements, equal, cv::CMP_EQ);
  return ~equal;
}

double largest_in(int depth) {
  const bool is_unsigned = depth == CV_8U || depth == CV_16U;
  return std::ldexp(is_unsigned ? 1 : 0.5, 8 * CV_ELEM_SIZE1(depth));
}

bool saturates(int depth, double bound) { return depth > CV_32S || bound < 2e9; }

bool Operands::is_scalar(std::size_t input) const {
  return is_numbers(operation_, input) &&
         (operation_.output.kind() == Kind::image || call_.inputs[input].tensor().elements() == 1);
}

cv::Scalar Operands::scalar(std::size_t input) const {
  const std::vector<double> numbers = call_.inputs[input].tensor().numbers();
  cv::Scalar scalar = cv::Scalar::all(numbers[0]);
  std::ranges::copy(numbers, &scalar[0]);
  return scalar;
}

cv::Mat Operands::full(std::size_t input, int depth) const {
  const Data& data = call_.inputs[input];
  const Data& output = call_.outputs[0];
  if (depth < 0) depth = to_cv_depth(operation_.inputs[input].dtype());
  if (data.kind() == Kind::image) return in_depth(as_mat(data.image()), depth);
  if (output.kind() == Kind::tensor)
    return in_depth(flat_mat(broadcast(data.tensor(), output.tensor().shape())), depth);
  const Image& image = output.image();
  const cv::Mat pixel = in_depth(cv::Mat(1, 1, CV_64FC(image.format().channels), scalar(input)), depth);
  return cv::repeat(pixel, image.height(), image.width());
}

bool add_elementwise_kernel(std::string op, std::function<void(const Operands&, cv::Mat&)> run,
                            std::function<Verdict(const Operation&)> supports) {
  auto on_operands = [run = std::move(run)](const Operation& operation, Call& call) {
    if (call.types.back().bytes() == 0) return;
    const cv::Mat target = flat_mat(call.outputs[0]);
    cv::Mat out = target;
    run(Operands(operation, call), out);
    if (out.data != target.data) in_depth(out, target.depth()).reshape(target.channels()).copyTo(target);
  };
  return add_kernel({std::move(op), std::move(on_operands), std::move(supports)});
}

}  // namespace skerry::opencv
