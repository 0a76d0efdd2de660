#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

// Filters and morphology, with OpenCV's defaults. A border is "reflect_101", "reflect", "replicate" or "constant".

namespace SKERRY_API skerry {

/// A window's width and height. One number is both.
struct Window {
  Window(int side) : size{side, side} {}  // NOLINT(*-explicit-constructor, *-explicit-conversions)
  Window(int width, int height) : size{width, height} {}

  Size size;
};

struct GaussianOptions {
  /// Odd, or 0 to follow from `sigma`.
  Window size = 0;
  /// 0 follows from `size`.
  double sigma = 0;
  /// The default is `sigma`.
  std::optional<double> sigma_y;
  std::string border = "reflect_101";
};

Value gaussian_blur(const Value& image, const GaussianOptions& options);

struct BoxOptions {
  Window size = 3;
  /// The mean, or else the sum.
  bool normalize = true;
  std::optional<DType> dtype;
  std::string border = "reflect_101";
};

Value box_filter(const Value& image, const BoxOptions& options);

struct MedianOptions {
  int size = 3;
};

Value median_blur(const Value& image, const MedianOptions& options);

struct DerivativeOptions {
  int dx = 0;
  int dy = 0;
  /// Only for `sobel`, where the default is 3.
  std::optional<int> size;
  std::optional<DType> dtype;
  double scale = 1;
  double delta = 0;
  std::string border = "reflect_101";
};

Value sobel(const Value& image, const DerivativeOptions& options);
Value scharr(const Value& image, const DerivativeOptions& options);

struct LaplacianOptions {
  int size = 1;
  std::optional<DType> dtype;
  double scale = 1;
  double delta = 0;
  std::string border = "reflect_101";
};

Value laplacian(const Value& image, const LaplacianOptions& options = {});

struct FilterOptions {
  std::optional<DType> dtype;
  double delta = 0;
  std::string border = "reflect_101";
};

/// Correlates with a tensor of rows and columns.
Value filter2d(const Value& image, const Tensor& kernel, const FilterOptions& options = {});
Value sep_filter2d(const Value& image, const std::vector<double>& kernel_x, const std::vector<double>& kernel_y,
                   const FilterOptions& options = {});

struct MorphologyOptions {
  Window size = 3;
  /// "rect", "cross" or "ellipse".
  std::string shape = "rect";
  int iterations = 1;
  /// Here "constant" leaves out what is outside the picture.
  std::string border = "constant";
};

Value erode(const Value& image, const MorphologyOptions& options = {});
Value dilate(const Value& image, const MorphologyOptions& options = {});
/// `operation` is "open", "close", "gradient", "top_hat" or "black_hat".
Value morphology_ex(const Value& image, const std::string& operation, const MorphologyOptions& options = {});

}  // namespace skerry
