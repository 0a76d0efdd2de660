// Prepares the inputs of pointwise ops for OpenCV: broadcasting, conversion between depths, and checks for overflow.

#pragma once

#include <functional>
#include <string>

#include "backends/opencv/table.hpp"

namespace skerry::opencv {

/// A packed image as it is, and a tensor as one row.
cv::Mat flat_mat(const Data& data);
/// `mat` itself if it has that depth. Integers saturate, and NaN becomes the least of them.
cv::Mat in_depth(const cv::Mat& mat, int depth);

/// Whether it holds integers, or floats that an int could hold. OpenCV's functions are reliable only for those: on NaN
/// and on larger numbers, their vector loops and the scalar ends of their rows may disagree.
bool is_ordinary(const cv::Mat& mat);
/// `mat` itself if it is ordinary, and else a copy with this number for each NaN.
cv::Mat without_nan(const cv::Mat& mat, double replacement);
/// A mask of one channel.
cv::Mat where_nan(const cv::Mat& mat);

/// No integer of this depth has a greater magnitude.
double largest_in(int depth);
/// Whether OpenCV saturates results of up to this magnitude. It rounds through an int, and a result beyond
/// that range becomes INT_MIN.
bool saturates(int depth, double bound);

/// The inputs of an elementwise op, in the forms that OpenCV's functions take.
class Operands {
 public:
  Operands(const Operation& operation, const Call& call) : operation_(operation), call_(call) {}

  const Operation& operation() const { return operation_; }
  const Params& params() const { return operation_.params; }
  /// Whether it is one number for all elements, or one for each channel.
  bool is_scalar(std::size_t input) const;
  cv::Scalar scalar(std::size_t input) const;
  /// With the output's size and channels, in `depth` or else its own. Numbers are rounded, saturated and repeated.
  cv::Mat full(std::size_t input, int depth = -1) const;

 private:
  const Operation& operation_;
  const Call& call_;
};

/// `run` is not called for an output without elements. It may replace `out` by a matrix of another depth.
bool add_elementwise_kernel(std::string op, std::function<void(const Operands&, cv::Mat& out)> run,
                            std::function<Verdict(const Operation&)> supports = {});

}  // namespace skerry::opencv
