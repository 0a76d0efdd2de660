#include "ops/filters.hpp"

#include <cmath>

#include "backends/opencv/operands.hpp"

namespace skerry::opencv {
namespace {

using cv::Mat;

cv::Size window_of(const Params& params) { return {params.size("size").width, params.size("size").height}; }

/// A bound on the magnitude of a linear filter's sums, from that of its pixels.
using Bound = double (*)(const Params&, double pixel);

double total_of(const std::vector<double>& weights) { return cv::norm(weights, cv::NORM_L1); }
double delta_of(const Params& params) { return std::abs(params.number("delta")); }

double box_bound(const Params& params, double pixel) {
  return params.flag("normalize") ? pixel : pixel * window_of(params).area();
}

double dense_bound(const Params& params, double pixel) {
  return (pixel * total_of(params.tensor("kernel").numbers())) + delta_of(params);
}

double separable_bound(const Params& params, double pixel) {
  return (pixel * total_of(params.numbers("kernel_x")) * total_of(params.numbers("kernel_y"))) + delta_of(params);
}

/// Scharr's filter has no `size`, and is 3x3.
double derivative_bound(const Params& params, double pixel) {
  const int size = params.has("size") ? std::max(params.integer("size"), 3) : 3;
  return (std::ldexp(pixel, (2 * size) - 1) * std::max(std::abs(params.number("scale")), 1.0)) + delta_of(params);
}

/// Calls `filter` with the output's depth, or in floats where OpenCV lacks the pair of types or would overflow.
void add_linear_kernel(std::string op, Bound bound, void (*filter)(const Params&, const Mat&, Mat&, int depth)) {
  add_mat_kernel(std::move(op), [bound, filter](const Operation& operation, std::span<const Mat> in, Mat& out) {
    const int from = in[0].depth();
    const bool usual = out.depth() == from || out.depth() == CV_32F || (from == CV_8U && out.depth() == CV_16S);
    if (usual && from != CV_32S && saturates(from, bound(operation.params, largest_in(from))))
      return filter(operation.params, in[0], out, out.depth());
    Mat wide;
    filter(operation.params, in_depth(in[0], CV_64F), wide, CV_64F);
    out = in_depth(wide, out.depth());
  });
}

void gaussian_blur(const Operation& operation, std::span<const Mat> in, Mat& out) {
  const Params& params = operation.params;
  const Size size = gaussian_size(operation);
  cv::GaussianBlur(in[0], out, {size.width, size.height}, gaussian_sigma(params, false), gaussian_sigma(params, true),
                   border_of(params));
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

template <cv::MorphTypes Kind>
void morphology(const Operation& operation, std::span<const Mat> in, Mat& out) {
  const Params& params = operation.params;
  const std::string& name = params.text("shape");
  const int shape = name == "rect" ? cv::MORPH_RECT : (name == "cross" ? cv::MORPH_CROSS : cv::MORPH_ELLIPSE);
  cv::morphologyEx(in[0], out, Kind, cv::getStructuringElement(shape, window_of(params)), {-1, -1}, 1,
                   border_of(params));
}

void median_blur(const Operation& operation, std::span<const Mat> in, Mat& out) {
  const int size = operation.params.integer("size");
  if (size <= 5 || in[0].channels() != 2) return cv::medianBlur(in[0], out, size);
  // OpenCV's large median takes any number of channels but two.
  std::vector<Mat> channels;
  cv::split(in[0], channels);
  for (Mat& channel : channels) cv::medianBlur(channel.clone(), channel, size);
  cv::merge(channels, out);
}

const bool added = [] {
  add_mat_kernel("gaussian_blur", gaussian_blur);
  add_linear_kernel("box_filter", box_bound, box_filter);
  add_linear_kernel("sobel", derivative_bound, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::Sobel(in, out, depth, params.integer("dx"), params.integer("dy"), params.integer("size"),
              params.number("scale"), params.number("delta"), border_of(params));
  });
  add_linear_kernel("scharr", derivative_bound, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::Scharr(in, out, depth, params.integer("dx"), params.integer("dy"), params.number("scale"),
               params.number("delta"), border_of(params));
  });
  add_linear_kernel("laplacian", derivative_bound, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::Laplacian(in, out, depth, params.integer("size"), params.number("scale"), params.number("delta"),
                  border_of(params));
  });
  add_linear_kernel("filter2d", dense_bound, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::filter2D(in, out, depth, in_depth(as_mat(params.tensor("kernel")), depth == CV_64F ? CV_64F : CV_32F), {-1, -1},
                 params.number("delta"), border_of(params));
  });
  add_linear_kernel("sep_filter2d", separable_bound, [](const Params& params, const Mat& in, Mat& out, int depth) {
    cv::sepFilter2D(in, out, depth, params.numbers("kernel_x"), params.numbers("kernel_y"), {-1, -1},
                    params.number("delta"), border_of(params));
  });
  add_mat_kernel("median_blur", median_blur);
  add_mat_kernel("erode", morphology<cv::MORPH_ERODE>);
  return add_mat_kernel("dilate", morphology<cv::MORPH_DILATE>);
}();

}  // namespace
}  // namespace skerry::opencv
