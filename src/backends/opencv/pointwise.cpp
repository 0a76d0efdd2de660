#include <climits>
#include <cmath>
#include <map>
#include <numbers>

#include "backends/opencv/operands.hpp"
#include "ops/elementwise.hpp"
#include "ops/image_rules.hpp"
#include "ops/tensors/rules.hpp"

namespace skerry::opencv {
namespace {

using cv::InputArray;
using cv::Mat;

enum class Arithmetic : std::uint8_t { sum, product, quotient };

/// A bound on the magnitude of the result, for integers of `depth` and the op's numbers.
double bound_of(Arithmetic kind, const Operands& in, int depth) {
  const auto most = [&](std::size_t i) {
    return in.is_scalar(i) ? cv::norm(in.scalar(i), cv::NORM_INF) : largest_in(depth);
  };
  if (kind == Arithmetic::sum) return most(0) + most(1);
  const double scaled = most(0) * std::abs(in.params().number("scale"));
  if (kind == Arithmetic::product) return scaled * most(1);
  double divisor = 1;
  if (in.is_scalar(1))
    for (const cv::Scalar numbers = in.scalar(1); const double number : numbers.val)
      if (number != 0) divisor = std::min(divisor, std::abs(number));
  return scaled / divisor;
}

/// Calls `function` on both operands. It is OpenCV's own call where that saturates, and else a call in a wider type.
void arithmetic(Arithmetic kind, const Operands& in, Mat& out,
                const std::function<void(InputArray, InputArray, Mat&)>& function) {
  const Operation& operation = in.operation();
  const int work = to_cv_depth(working_dtype(operation));
  bool direct = out.depth() != CV_32S && saturates(out.depth(), bound_of(kind, in, out.depth()));
  // OpenCV 4 rounds a number before it adds it to integers, and later versions round the sum.
  const bool sums = kind == Arithmetic::sum;
  const auto suits_integers = [&](const cv::Scalar& number) {
    return cv::norm(number) < 1 << 15 && (!sums || cv::Scalar(cv::Scalar_<int>(number)) == number);
  };
  for (std::size_t i = 0; i < 2; ++i) {
    const bool modest = in.is_scalar(i) && (out.depth() >= CV_32F || suits_integers(in.scalar(i)));
    direct &= in.is_scalar(i) ? modest && out.total() > 4 : operation.inputs[i].dtype() == operation.output.dtype();
  }
  if (!direct) {
    const int wide = work == CV_32S ? CV_64F : work;
    Mat result;
    function(in_depth(in.full(0, work), wide), in_depth(in.full(1, work), wide), result);
    out = result;
    return;
  }
  const auto scalar = [&](std::size_t i) {
    return work == CV_32F ? cv::Scalar(cv::Scalar_<float>(in.scalar(i))) : in.scalar(i);
  };
  if (in.is_scalar(0))
    function(scalar(0), in.full(1), out);
  else if (in.is_scalar(1))
    function(in.full(0), scalar(1), out);
  else
    function(in.full(0), in.full(1), out);
}

void divide(const Operands& in, Mat& out) {
  const bool integers = out.depth() <= CV_32S;
  arithmetic(Arithmetic::quotient, in, out,
             [&](InputArray a, InputArray b, Mat& result) { cv::divide(a, b, result, in.params().number("scale")); });
  if (!integers || (in.is_scalar(1) && cv::countNonZero(in.scalar(1)) == 4)) return;
  if (!in.is_scalar(0) && !in.is_scalar(1) && out.depth() <= CV_32S) return;
  out.reshape(1).setTo(0, in.full(1).reshape(1) == 0);
}

/// For functions that take two matrices of the output's type.
template <void (*Function)(const Mat&, const Mat&, Mat&)>
void alike(const Operands& in, Mat& out) {
  Function(in.full(0, out.depth()), in.full(1, out.depth()), out);
}
void bits_and(const Mat& a, const Mat& b, Mat& out) { cv::bitwise_and(a, b, out); }
void bits_or(const Mat& a, const Mat& b, Mat& out) { cv::bitwise_or(a, b, out); }
void bits_xor(const Mat& a, const Mat& b, Mat& out) { cv::bitwise_xor(a, b, out); }
void length(const Mat& x, const Mat& y, Mat& out) { cv::magnitude(x, y, out); }

/// NaN loses to any number.
template <void (*Function)(const Mat&, const Mat&, Mat&)>
void extreme(const Operands& in, Mat& out) {
  const Mat a = in.full(0, out.depth());
  const Mat b = in.full(1, out.depth());
  Function(a, b, out);
  for (const auto& [input, own, other] : {std::tuple{0, a, b}, {1, b, a}}) {
    // Among integers, a number that is NaN no longer shows.
    const bool is_nan = in.is_scalar(input) && std::isnan(cv::norm(in.scalar(input)));
    if (is_nan || !is_ordinary(own)) other.reshape(1).copyTo(out.reshape(1), where_nan(in.full(input)));
  }
}

void add_weighted(const Operands& in, Mat& out) {
  const Operation& operation = in.operation();
  const DType dtype = operation.output.dtype();
  const double alpha = in.params().number("alpha");
  const double beta = in.params().number("beta");
  const double gamma = in.params().number("gamma");
  const double bound = (largest_in(out.depth()) * (std::abs(alpha) + std::abs(beta))) + std::abs(gamma);
  const bool same = operation.inputs[0].dtype() == dtype && operation.inputs[1].dtype() == dtype &&
                    dtype != DType::i32 && saturates(out.depth(), bound);
  const bool wide = dtype == DType::i32 || dtype == DType::f64;
  const int depth = same ? -1 : (wide ? CV_64F : CV_32F);
  cv::addWeighted(in.full(0, depth), alpha, in.full(1, depth), beta, gamma, out);
}

void blend(const Operands& in, Mat& out) {
  const int depth = out.depth() == CV_32S || out.depth() == CV_64F ? CV_64F : CV_32F;
  const Mat weight = in.full(2, depth).reshape(1);
  const Mat a = in.full(0, depth).reshape(1).mul(weight);
  const Mat b = in.full(1, depth).reshape(1).mul(Mat(1 - weight));
  out = Mat(a + b);
}

void rescale(const Mat& a, double scale, double offset, Mat& out) {
  if (scale == 1 && offset == 0) {
    out = in_depth(a, out.depth());
  } else if (a.depth() < CV_32S && out.depth() != CV_32S &&
             saturates(out.depth(), (largest_in(a.depth()) * std::abs(scale)) + std::abs(offset))) {
    a.convertTo(out, out.depth(), scale, offset);
  } else {
    const bool wide = a.depth() == CV_32S || a.depth() == CV_64F || out.depth() == CV_32S || out.depth() == CV_64F;
    Mat scaled;
    in_depth(a, wide ? CV_64F : CV_32F).convertTo(scaled, -1, scale, offset);
    out = scaled;
  }
}

/// For the element types that a matrix cannot hold or scale.
void cast_numbers(const Operation& operation, Call& call) {
  std::vector<double> numbers = call.inputs[0].tensor().numbers();
  if (numbers.empty()) return;
  for (double& number : numbers)
    number = (number * operation.params.number("scale")) + operation.params.number("offset");
  const Tensor& out = call.outputs[0].tensor();
  Tensor::of(out.dtype(), out.shape(), numbers).copy_to(out);
}

Verdict supports_cast(const Operation& operation) {
  return tensors::is_plain_cast(operation) ? Verdict::if_fused("alone, it joins the tensor ops") : Verdict::yes();
}

Verdict has_rare_dtype(const Operation& operation) {
  for (const DType dtype : {operation.inputs[0].dtype(), operation.output.dtype()})
    if (dtype == DType::i64 || dtype == DType::f16 || dtype == DType::boolean) return supports_cast(operation);
  return Verdict::no("a matrix holds these types");
}

Mat compared(const Operands& in, int relation) {
  const Operation& operation = in.operation();
  const std::size_t array = is_numbers(operation, 0) ? 1 : 0;
  const int own = to_cv_depth(operation.inputs[array].dtype());
  const Mat a = in.full(array).reshape(1);
  Mat mask;
  if (in.is_scalar(1) && in.scalar(1) == cv::Scalar::all(in.scalar(1)[0]) && a.total() > 4) {
    cv::compare(a, in.scalar(1)[0], mask, relation);
    return mask;
  }
  // Integers are compared with the numbers as they are, not rounded.
  const int depth = own != CV_32F && is_numbers(operation, 1 - array) ? CV_64F : own;
  cv::compare(in.full(0, depth).reshape(1), in.full(1, depth).reshape(1), mask, relation);
  return mask;
}

void compare(const Operands& in, Mat& out) {
  static const std::map<std::string, int> relations{{"eq", cv::CMP_EQ}, {"ne", cv::CMP_NE}, {"lt", cv::CMP_LT},
                                                    {"le", cv::CMP_LE}, {"gt", cv::CMP_GT}, {"ge", cv::CMP_GE}};
  const int relation = relations.at(in.params().text("relation"));
  out = compared(in, relation == cv::CMP_NE ? cv::CMP_EQ : relation);
  // OpenCV's vector loops find NaN neither equal nor unequal to anything.
  if (relation == cv::CMP_NE) cv::bitwise_not(out, out);
}

void select(const Operands& in, Mat& out) {
  in.full(2, out.depth()).copyTo(out);
  in.full(1, out.depth()).copyTo(out, in.full(0));
}

void threshold(const Operands& in, Mat& out) {
  static const std::map<std::string, int> types{{"binary", cv::THRESH_BINARY},
                                                {"binary_inv", cv::THRESH_BINARY_INV},
                                                {"trunc", cv::THRESH_TRUNC},
                                                {"to_zero", cv::THRESH_TOZERO},
                                                {"to_zero_inv", cv::THRESH_TOZERO_INV}};
  const int type = types.at(in.params().text("type"));
  const double most = in.params().number("max");
  const Mat a = in.full(0);
  if (in.is_scalar(1) && in.scalar(1) == cv::Scalar::all(in.scalar(1)[0]) && a.depth() != CV_32S &&
      a.depth() != CV_8S && std::abs(in.scalar(1)[0]) < (a.depth() == CV_16S ? 1 << 15 : 1e9) && std::abs(most) < 1e9 &&
      is_ordinary(a)) {
    cv::threshold(a, out, in.scalar(1)[0], most, type);
    return;
  }
  const Mat above = compared(in, cv::CMP_GT);
  const Mat values = in_depth(a, CV_64F).reshape(1);
  Mat result = Mat::zeros(values.size(), CV_64F);
  if (type == cv::THRESH_TRUNC) {
    cv::Mat_<double> level = in.full(1, CV_64F).reshape(1).clone();
    if (a.depth() <= CV_32S) std::ranges::transform(level, level.begin(), [](double it) { return std::floor(it); });
    values.copyTo(result);
    level.copyTo(result, above);
  } else if (type == cv::THRESH_BINARY || type == cv::THRESH_BINARY_INV) {
    result.setTo(most, type == cv::THRESH_BINARY ? above : Mat(~above));
  } else {
    values.copyTo(result, type == cv::THRESH_TOZERO ? above : Mat(~above));
  }
  out = result;
}

void in_range(const Operation& operation, std::span<const Mat> in, Mat& out) {
  const auto bound = [&](const char* name) {
    const Mat numbers(per_channel(operation.params.numbers(name), in[0].channels(), name), true);
    return in[0].depth() == CV_32F ? numbers : in_depth(in_depth(numbers, CV_32S), CV_64F);
  };
  // Bounds are held in ints, and one beyond their range would move onto its last value.
  if (in[0].depth() != CV_32F && (std::ranges::max(operation.params.numbers("low")) >= INT_MAX + 0.5 ||
                                  std::ranges::min(operation.params.numbers("high")) < INT_MIN - 0.5)) {
    out.setTo(0);
    return;
  }
  // In a picture of a few pixels, OpenCV would take the bounds for a picture too.
  if (in[0].total() > 4) return cv::inRange(in[0], bound("low"), bound("high"), out);
  const Mat wide = cv::repeat(in[0], 1, 5);
  Mat mask;
  cv::inRange(wide, bound("low"), bound("high"), mask);
  out = mask.colRange(0, out.cols);
}

void exponential(const Operands& in, Mat& out) {
  const Mat a = in.full(0);
  cv::exp(a, out);
  if (!is_ordinary(a)) out.reshape(1).setTo(NAN, where_nan(a));
}

void phase(const Operands& in, Mat& out) {
  const Mat x = in.full(0, out.depth());
  const Mat y = in.full(1, out.depth());
  cv::phase(x, y, out, in.params().flag("degrees"));
  if (!is_ordinary(x) || !is_ordinary(y)) out.reshape(1).setTo(NAN, where_nan(x) | where_nan(y));
}

/// OpenCV finds an angle's place in its table through an int, so far angles lose their whole turns first.
template <class T>
void sine_of_far_angles(const Mat& angles, Mat& out, bool degrees, bool cosine) {
  const auto per_unit = static_cast<T>(degrees ? 1 / 360.0 : std::numbers::inv_pi / 2);
  const cv::Mat_<T> given = angles.reshape(1);
  cv::Mat_<T> result = out.reshape(1);
  std::transform(given.begin(), given.end(), result.begin(), [&](T angle) {
    const double radians = 2 * std::numbers::pi * std::remainder(angle * per_unit, T{1});
    return static_cast<T>(cosine ? std::cos(radians) : std::sin(radians));
  });
}

template <bool Cosine>
void sine(const Operands& in, Mat& out) {
  const Mat angles = in.full(0);
  const bool degrees = in.params().flag("degrees");
  const double near = 8 * (degrees ? 360 : 2 * std::numbers::pi);
  if (!cv::checkRange(angles, true, nullptr, -near, near))
    return (out.depth() == CV_32F ? sine_of_far_angles<float> : sine_of_far_angles<double>)(angles, out, degrees,
                                                                                            Cosine);
  Mat unused;
  cv::polarToCart(cv::noArray(), angles, Cosine ? out : unused, Cosine ? unused : out, degrees);
}

void multiply(const Operands& in, Mat& out) {
  arithmetic(Arithmetic::product, in, out,
             [&](InputArray a, InputArray b, Mat& result) { cv::multiply(a, b, result, in.params().number("scale")); });
}

const bool added = [] {
  const auto add_sum = [](const char* op, void (*function)(InputArray, InputArray, Mat&)) {
    add_elementwise_kernel(
        op, [function](const Operands& in, Mat& out) { arithmetic(Arithmetic::sum, in, out, function); });
  };
  add_sum("add", [](InputArray a, InputArray b, Mat& out) { cv::add(a, b, out); });
  add_sum("subtract", [](InputArray a, InputArray b, Mat& out) { cv::subtract(a, b, out); });
  add_sum("abs_diff", [](InputArray a, InputArray b, Mat& out) { cv::absdiff(a, b, out); });
  add_elementwise_kernel("multiply", multiply);
  add_elementwise_kernel("divide", divide);
  add_elementwise_kernel("min", extreme<cv::min>);
  add_elementwise_kernel("max", extreme<cv::max>);
  add_elementwise_kernel("add_weighted", add_weighted);
  add_elementwise_kernel("blend", blend);
  add_elementwise_kernel(
      "cast",
      [](const Operands& in, Mat& out) {
        rescale(in.full(0), in.params().number("scale"), in.params().number("offset"), out);
      },
      supports_cast);
  add_kernel({"cast", cast_numbers, has_rare_dtype});
  add_elementwise_kernel(
      "rescale", [](const Operands& in, Mat& out) { rescale(in.full(0), in.scalar(1)[0], in.scalar(1)[1], out); });

  add_elementwise_kernel("sqrt", [](const Operands& in, Mat& out) { cv::sqrt(in.full(0), out); });
  add_elementwise_kernel("exp", exponential);
  add_elementwise_kernel("magnitude", alike<length>);
  add_elementwise_kernel("phase", phase);
  add_elementwise_kernel("cos", sine<true>);
  add_elementwise_kernel("sin", sine<false>);

  add_elementwise_kernel("bitwise_and", alike<bits_and>);
  add_elementwise_kernel("bitwise_or", alike<bits_or>);
  add_elementwise_kernel("bitwise_xor", alike<bits_xor>);
  add_elementwise_kernel("bitwise_not", [](const Operands& in, Mat& out) { cv::bitwise_not(in.full(0), out); });
  add_elementwise_kernel("compare", compare);
  add_elementwise_kernel("select", select);
  add_elementwise_kernel("threshold", threshold);
  add_mat_kernel("in_range", in_range);
  add_mat_kernel("lut", [](const Operation&, std::span<const Mat> in, Mat& out) {
    cv::LUT(in[0], in[1].reshape(static_cast<int>(in[1].total() / 256), 1), out);
  });

  add_mat_kernel("extract_channel", [](const Operation& operation, std::span<const Mat> in, Mat& out) {
    cv::extractChannel(in[0], out, operation.params.integer("channel"));
  });
  return add_mat_kernel(
      "merge", [](const Operation&, std::span<const Mat> in, Mat& out) { cv::merge(in.data(), in.size(), out); });
}();

}  // namespace
}  // namespace skerry::opencv
