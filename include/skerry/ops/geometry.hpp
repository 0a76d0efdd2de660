#pragma once

#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

struct ResizeOptions {
  /// "linear", "nearest", "cubic" and "area" are OpenCV's; "linear_antialias" and "cubic_antialias" are Pillow's.
  std::string interpolation = "linear";
};

Value resize(const Value& image, Size size, const ResizeOptions& options = {});
/// Resizes to the image's sides times `scale`, rounded to whole pixels.
Value resize(const Value& image, double scale, const ResizeOptions& options = {});

/// The pixels from column `x` and row `y` on, which must all lie inside the image.
Value crop(const Value& image, int x, int y, Size size);
/// "horizontal" swaps left and right, "vertical" top and bottom; "both" does both.
Value flip(const Value& image, const std::string& direction = "horizontal");
Value transpose(const Value& image);
/// Turns clockwise by a multiple of 90 degrees.
Value rotate(const Value& image, int degrees);

struct PadOptions {
  int top = 0;
  int bottom = 0;
  int left = 0;
  int right = 0;
  /// "constant" with `value`, "replicate", "reflect", "reflect_101" or "wrap".
  std::string border = "constant";
  std::vector<double> value{0};
};

Value pad(const Value& image, const PadOptions& options);

/// Joins tensors, or images, whose axes are rows, columns and, unless all are gray, channels. -1 is the last axis.
Value concat(const std::vector<Value>& parts, int axis = -1);

struct WarpOptions {
  /// The default is the input's size.
  std::optional<Size> size;
  /// "linear", "nearest" or "cubic".
  std::string interpolation = "linear";
  std::string border = "constant";
  std::vector<double> value{0};
  /// The matrix maps the output to the input.
  bool inverse = false;
};

/// `matrix` is a 2x3 tensor. As in OpenCV, it works on pixel indices: the first pixel's centre is 0, 0.
Value warp_affine(const Value& image, const Value& matrix, const WarpOptions& options = {});
/// `matrix` is a 3x3 tensor.
Value warp_perspective(const Value& image, const Value& matrix, const WarpOptions& options = {});

struct RemapOptions {
  std::string interpolation = "linear";
  std::string border = "constant";
  std::vector<double> value{0};
};

/// `x` and `y` are gray f32 images that say where each pixel comes from.
Value remap(const Value& image, const Value& x, const Value& y, const RemapOptions& options = {});

}
