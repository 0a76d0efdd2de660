// Linear filters. Each is OpenCV's call, unless the picture or the parameters hold numbers that it would mishandle.
#include "ops/filters.hpp"

#include <cmath>
#include <map>

#include "backends/opencv/operands.hpp"

namespace skerry::opencv {
namespace {

using cv::Mat;

cv::Size window_of(const Params& params) { return {params.size("size").width, params.size("size").height}; }

/// Kernels that are applied one after the other.
using Passes = std::vector<cv::Mat1d>;

/// What a linear filter computes: the sum of its terms, times `scale`, plus the parameter `delta`.
struct Weights {
  std::vector<Passes> terms;
  double scale = 1;
};

Passes separable(const cv::Mat1d& horizontal, const cv::Mat1d& vertical) {
  return {vertical.reshape(1, static_cast<int>(vertical.total())), horizontal.reshape(1, 1)};
}

Passes derivative(int dx, int dy, int size) {
  cv::Mat1d horizontal;
  cv::Mat1d vertical;
  cv::getDerivKernels(horizontal, vertical, dx, dy, size, false, CV_64F);
  return separable(horizontal, vertical);
}

Weights box_weights(const Params& params) {
  const cv::Size window = window_of(params);
  return {{separable(cv::Mat1d(1, window.width, 1), cv::Mat1d(1, window.height, 1))},
          params.flag("normalize") ? 1.0 / window.area() : 1};
}

/// Scharr's filter has no `size`.
Weights gradient_weights(const Params& params) {
  const int size = params.has("size") ? params.integer("size") : cv::FILTER_SCHARR;
  return {{derivative(params.integer("dx"), params.integer("dy"), size)}, params.number("scale")};
}

Weights laplacian_weights(const Params& params) {
  const int size = params.integer("size");
  const double scale = params.number("scale");
  if (size == 1) return {{{cv::Mat1d(cv::Matx33d(0, 1, 0, 1, -4, 1, 0, 1, 0))}}, scale};
  if (size == 3) return {{{cv::Mat1d(cv::Matx33d(2, 0, 2, 0, -8, 0, 2, 0, 2))}}, scale};
  return {{derivative(2, 0, size), derivative(0, 2, size)}, scale};
}

Weights dense_weights(const Params& params) { return {{{in_depth(as_mat(params.tensor("kernel")), CV_64F)}}}; }

Weights separable_weights(const Params& params) {
  return {{separable(cv::Mat1d(params.numbers("kernel_x"), true), cv::Mat1d(params.numbers("kernel_y"), true))}};
}

double delta_of(const Params& params) { return params.has("delta") ? params.number("delta") : 0; }

/// No result is larger, for pixels of up to 1 and without `delta`.
double gain_of(const Weights& weights) {
  double total = 0;
  for (const Passes& term : weights.terms) {
    double product = 1;
    for (const cv::Mat1d& kernel : term) product *= cv::norm(kernel, cv::NORM_L1);
    total += product;
  }
  return total * std::abs(weights.scale);
}

/// Pixels of equal weight are added first, as in fused kernels, so that both overflow alike.
Mat correlate_directly(const Mat& in, const cv::Mat1f& kernel, int border) {
  Mat padded;
  cv::copyMakeBorder(in, padded, kernel.rows / 2, (kernel.rows - 1) / 2, kernel.cols / 2, (kernel.cols - 1) / 2,
                     border);
  std::map<float, std::vector<cv::Point>> by_magnitude;
  for (auto weight = kernel.begin(); weight != kernel.end(); ++weight)
    if (*weight != 0) by_magnitude[std::abs(*weight)].push_back(weight.pos());
  Mat total = Mat::zeros(in.size(), in.type());
  for (const auto& [magnitude, places] : by_magnitude) {
    Mat sum = Mat::zeros(in.size(), in.type());
    for (const cv::Point at : places) cv::scaleAdd(padded({at, in.size()}), kernel(at) > 0 ? 1 : -1, sum, sum);
    cv::scaleAdd(sum, magnitude, total, total);
  }
  return total;
}

/// For floats that are not ordinary. OpenCV would spread a NaN or an infinity through weights of 0, along its running
/// sums, and over a whole block of its Fourier transform.
Mat filter_directly(const Mat& in, const Weights& weights, const Params& params) {
  Mat total = Mat::zeros(in.size(), in.type());
  for (const Passes& term : weights.terms) {
    Mat filtered = in;
    for (const cv::Mat1d& kernel : term) filtered = correlate_directly(filtered, kernel, border_of(params));
    total += filtered;
  }
  in_depth(total, CV_64F).convertTo(total, CV_64F, weights.scale, delta_of(params));
  return total;
}

using Filter = void (*)(const Params&, const Mat&, Mat&, int depth);

/// For pairs of types that OpenCV lacks, and sums that f32 cannot hold. OpenCV would scale the weights, and terms
/// that should cancel would then leave their rounding, so this scales the sums.
Mat filter_in_f64(const Mat& in, Filter filter, const Params& params) {
  Mat sums;
  filter(Params(params).set("scale", 1.0).set("delta", 0.0), in_depth(in, CV_64F), sums, CV_64F);
  sums.convertTo(sums, CV_64F, params.has("scale") ? params.number("scale") : 1, delta_of(params));
  return sums;
}

void add_linear_kernel(std::string op, Weights (*weights_of)(const Params&), Filter filter) {
  add_mat_kernel(std::move(op), [weights_of, filter](const Operation& operation, std::span<const Mat> in, Mat& out) {
    const Params& params = operation.params;
    const Weights weights = weights_of(params);
    const int from = in[0].depth();
    const bool usual = out.depth() == from || out.depth() == CV_32F || (from == CV_8U && out.depth() == CV_16S);
    const double bound = (largest_in(from) * gain_of(weights)) + std::abs(delta_of(params));
    // A larger kernel would take minutes without the Fourier transform.
    if (weights.terms[0][0].total() <= max_window && !is_ordinary(in[0]))
      out = in_depth(filter_directly(in[0], weights, params), out.depth());
    else if (usual && from != CV_32S && bound <= (from == CV_32F ? 1e30 : 1 << 24))
      filter(params, in[0], out, out.depth());
    else
      out = in_depth(filter_in_f64(in[0], filter, params), out.depth());
  });
}

void gaussian_blur(const Operation& operation, std::span<const Mat> in, Mat& out) {
  const Params& params = operation.params;
  const Size size = gaussian_size(operation);
  const double sigma_x = gaussian_sigma(params, false);
  const double sigma_y = gaussian_sigma(params, true);
  if (is_ordinary(in[0]))
    return cv::GaussianBlur(in[0], out, {size.width, size.height}, sigma_x, sigma_y, border_of(params));
  const Passes passes =
      separable(cv::getGaussianKernel(size.width, sigma_x), cv::getGaussianKernel(size.height, sigma_y));
  out = in_depth(filter_directly(in[0], {{passes}}, params), out.depth());
}

void box_filter(const Params& params, const Mat& in, Mat& out, int depth) {
  const cv::Size window = window_of(params);
  if (window.area() != 2 || in.depth() != CV_8U || depth != CV_8U || !params.flag("normalize"))
    return cv::boxFilter(in, out, depth, window, {-1, -1}, params.flag("normalize"), border_of(params));
  // OpenCV's mean of two bytes is (a + b + 2) / 2, and at the end of a row it wraps round instead of saturating.
  Mat sums;
  cv::boxFilter(in, sums, CV_16U, window, {-1, -1}, false, border_of(params));
  sums.convertTo(out, CV_8U, 0.5, 0.75);
}

const bool added = [] {
  add_mat_kernel("gaussian_blur", gaussian_blur);
  add_linear_kernel("box_filter", box_weights, box_filter);
  add_linear_kernel("sobel", gradient_weights, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::Sobel(in, out, depth, params.integer("dx"), params.integer("dy"), params.integer("size"),
              params.number("scale"), params.number("delta"), border_of(params));
  });
  add_linear_kernel("scharr", gradient_weights, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::Scharr(in, out, depth, params.integer("dx"), params.integer("dy"), params.number("scale"),
               params.number("delta"), border_of(params));
  });
  add_linear_kernel("laplacian", laplacian_weights, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::Laplacian(in, out, depth, params.integer("size"), params.number("scale"), params.number("delta"),
                  border_of(params));
  });
  add_linear_kernel("filter2d", dense_weights, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::filter2D(in, out, depth, in_depth(as_mat(params.tensor("kernel")), depth == CV_64F ? CV_64F : CV_32F), {-1, -1},
                 params.number("delta"), border_of(params));
  });
  add_linear_kernel("sep_filter2d", separable_weights, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::sepFilter2D(in, out, depth, params.numbers("kernel_x"), params.numbers("kernel_y"), {-1, -1},
                    params.number("delta"), border_of(params));
  });
  return true;
}();

}  // namespace
}  // namespace skerry::opencv
