// The reference for what expressions do on images beyond OpenCV's own functions.
#include <cmath>
#include <cstring>

#include "backends/opencv/operands.hpp"
#include "ops/tensors/image_slices.hpp"
#include "ops/tensors/operators.hpp"

namespace skerry::opencv {
namespace {

using tensors::Symbol;

template <class T>
T pixel_result(Symbol symbol, T a, T b, bool integers) {
  if (symbol == Symbol::log) return std::log(a);
  if (symbol == Symbol::floor) return std::floor(a);
  if (symbol == Symbol::power) return std::pow(a, b);
  if (integers && b == 0) return 0;
  const T quotient = std::floor(a / b);
  return symbol == Symbol::floor_divide ? quotient : a - (quotient * b);
}

template <class T>
void compute_pixels(const Operands& in, cv::Mat& out) {
  const Symbol symbol = tensors::symbol_of(in.params());
  const bool integers = out.depth() != CV_32F;
  const cv::Mat_<T> a = in.full(0, cv::DataType<T>::depth).reshape(1);
  const cv::Mat_<T> b = is_unary(symbol) ? a : cv::Mat_<T>(in.full(1, cv::DataType<T>::depth).reshape(1));
  cv::Mat_<T> result(a.size());
  for (int y = 0; y < a.rows; ++y)
    for (int x = 0; x < a.cols; ++x) result(y, x) = pixel_result(symbol, a(y, x), b(y, x), integers);
  out = result;
}

void pixel_math(const Operands& in, cv::Mat& out) {
  if (out.depth() == CV_32S) return compute_pixels<double>(in, out);
  compute_pixels<float>(in, out);
}

void slice_image(const Operation& operation, std::span<const cv::Mat> in, cv::Mat& out) {
  const tensors::Range rows = tensors::image_slice(operation.params, "rows").range(in[0].rows);
  const tensors::Range columns = tensors::image_slice(operation.params, "columns").range(in[0].cols);
  const std::size_t pixel = out.elemSize();
  const int run = columns.step == 1 ? out.cols : 1;
  for (int y = 0; y < out.rows; ++y) {
    const uchar* row = in[0].ptr(static_cast<int>(rows.first + (y * rows.step)));
    for (int x = 0; x < out.cols; x += run)
      std::memcpy(out.ptr(y, x), row + ((columns.first + (x * columns.step)) * pixel), run * pixel);
  }
}

const bool added = add_elementwise_kernel("pixel_math", pixel_math) && add_mat_kernel("slice_image", slice_image);

}
}
