// The matrix product: OpenCV's for floats, and a plain loop for integers, which wrap around.
#include <algorithm>
#include <limits>
#include <opencv2/core/hal/hal.hpp>

#include "backends/native/tensors/elements.hpp"
#include "backends/native/tensors/loops.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "ops/tensors/rules.hpp"

namespace skerry::tensors {
namespace {

/// The product of m x k and k x n.
struct Sides {
  int m;
  int k;
  int n;
};

void multiply(const float* a, const float* b, float* out, Sides s) {
  constexpr std::size_t size = sizeof(float);
  cv::hal::gemm32f(a, s.k * size, b, s.n * size, 1, nullptr, 0, 0, out, s.n * size, s.m, s.k, s.n, 0);
}

void multiply(const double* a, const double* b, double* out, Sides s) {
  constexpr std::size_t size = sizeof(double);
  cv::hal::gemm64f(a, s.k * size, b, s.n * size, 1, nullptr, 0, 0, out, s.n * size, s.m, s.k, s.n, 0);
}

void multiply(const std::uint64_t* a, const std::uint64_t* b, std::uint64_t* out, Sides s) {
  for (std::int64_t row = 0; row < s.m; ++row, a += s.k, out += s.n)
    for (std::int64_t i = 0; i < s.k; ++i)
      for (std::int64_t column = 0; column < s.n; ++column) out[column] += a[i] * b[(i * s.n) + column];
}

Shape batch_of(const Tensor& tensor) {
  return axes_between(tensor.shape(), 0, std::max<std::size_t>(tensor.shape().size(), 2) - 2);
}

int side(const Tensor& tensor, std::size_t from_last) {
  const std::int64_t length = tensor.shape()[tensor.shape().size() - from_last];
  if (length > std::numeric_limits<int>::max())
    fail("a matrix with a side of {} is too large; work on it in parts", length);
  return static_cast<int>(length);
}

template <class T>
void multiply_all(const Tensor& a, const Tensor& b, const Tensor& output) {
  const Sides s{a.shape().size() == 1 ? 1 : side(a, 2), side(a, 1), b.shape().size() == 1 ? 1 : side(b, 1)};
  const Shape batch = broadcast(batch_of(a), batch_of(b));
  const Rows<2> pairs(batch,
                      {broadcast_strides(batch_of(a), batch.size()), broadcast_strides(batch_of(b), batch.size())});
  T* out = elements<T>(output);
  const auto multiply_pair = [&](const Rows<2>::Offsets& at) {
    multiply(elements<T>(a) + (at[0] * s.m * s.k), elements<T>(b) + (at[1] * s.k * s.n), out, s);
    out += std::int64_t{s.m} * s.n;
  };
  pairs.for_each(multiply_pair, 0);
}

void matmul(const Operation& /*operation*/, Call& call) {
  const Tensor& output = call.outputs[0].tensor();
  const Tensor out = staging_for(output, is_float(output.dtype()) ? working_type(output.dtype()) : DType::i64);
  const Tensor a = as_type(call.inputs[0].tensor(), out.dtype());
  const Tensor b = as_type(call.inputs[1].tensor(), out.dtype());
  std::fill_n(out.data(), out.bytes(), std::byte{0});
  if (a.elements() > 0 && b.elements() > 0) {
    if (out.dtype() == DType::f32) multiply_all<float>(a, b, out);
    if (out.dtype() == DType::f64) multiply_all<double>(a, b, out);
    if (out.dtype() == DType::i64) multiply_all<std::uint64_t>(a, b, out);
  }
  convert(out, output);
}

const bool added = add_kernel("native", {"matmul", matmul});

}
}
