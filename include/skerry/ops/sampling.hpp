#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

/// A model's preprocessing. What is left out comes from `preset`, or else is the default.
struct TensorOptions {
  std::optional<Size> size;
  /// `rgb`, `bgr` or `gray`. It has no default.
  std::optional<Color> color;
  /// "ultralytics" or "imagenet".
  std::optional<std::string> preset;
  /// "stretch", "letterbox" with `anchor` and `pad`, or "center_crop" with `keep`.
  std::optional<std::string> fit;
  std::optional<std::string> anchor;
  std::vector<double> pad;
  std::optional<double> keep;
  std::optional<std::string> interpolation;
  /// (pixel * scale - mean) / std, with one number or one for each channel.
  std::vector<double> scale;
  std::vector<double> mean;
  std::vector<double> std;
  /// "nchw" or "nhwc".
  std::optional<std::string> layout;
  std::optional<DType> dtype;
  /// Without a `size`: bounds on the picture's longer and shorter side, and what both are rounded to a multiple of.
  std::optional<int> max_side;
  std::optional<int> min_side;
  std::optional<int> multiple;
  /// For lines of text: the height, and the width or its least and greatest. The aspect ratio is kept by padding.
  std::optional<int> height;
  std::vector<double> width;
  /// Samples as cv::warpAffine does, and so MediaPipe: without a resize's half-pixel offset.
  std::optional<bool> warp;

  /// The same as parameters, as `ModelOptions::input` takes them.
  Params params() const;
};

/// Resamples, converts and normalises an image into a tensor with a batch axis of 1.
Value to_tensor(const Value& image, const TensorOptions& options);
/// The same for one region, or for each of a list.
Value to_tensor(const Value& image, const Value& regions, const TensorOptions& options);

/// One upright image for each region, at its own size. `to_tensor` and models sample straight from `image` instead.
Value crop_each(const Value& image, const Value& regions);

}
