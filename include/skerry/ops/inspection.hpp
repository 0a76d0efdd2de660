// Classical tools that OpenCV runs whole: local contrast, lens distortion, template matching and distances.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

// These are templates only so that a program's own function of the same name wins.

struct ClaheOptions {
  double clip_limit = 40;
  Size tiles{8, 8};
};

/// Contrast-limited adaptive histogram equalisation. Of a colour picture, it equalises the lightness.
template <class = void>
Value clahe(Value image, const ClaheOptions& options = {}) {
  return step("skerry:clahe", {image}, {{"clip_limit", options.clip_limit}, {"tiles", options.tiles}});
}

struct AdaptiveThresholdOptions {
  int size = 11;
  double offset = 2;
  /// "mean" or "gaussian".
  std::string method = "mean";
  /// "binary" or "binary_inv".
  std::string type = "binary";
};

/// 255 where a pixel is above the mean of its neighbourhood minus `offset`.
template <class = void>
Value adaptive_threshold(Value image, const AdaptiveThresholdOptions& options = {}) {
  return step("skerry:adaptive_threshold", {image},
              {{"size", options.size}, {"offset", options.offset}, {"method", options.method}, {"type", options.type}});
}

struct UndistortOptions {
  /// fx, fy, cx and cy, as OpenCV's calibration gives them.
  std::array<double, 4> camera{};
  std::vector<double> distortion;
  bool fisheye = false;
  /// The size that the camera was calibrated at. The default is the picture's.
  std::optional<Size> size;
  double zoom = 1;
};

template <class = void>
Value undistort(Value image, const UndistortOptions& options) {
  return step("skerry:undistort", {image},
              {{"camera", std::vector<double>(options.camera.begin(), options.camera.end())},
               {"distortion", options.distortion},
               {"fisheye", options.fisheye},
               {"size", options.size},
               {"zoom", options.zoom}});
}

/// An f32 image of how well `pattern` fits at each place of its top left corner.
template <class = void>
Value match_template(Value image, Value pattern, const std::string& method = "ccoeff_normed") {
  return step("skerry:match_template", {image, {"template", pattern}}, {{"method", method}});
}

struct FindTemplateOptions {
  double score = 0.8;
  int limit = 100;
};

/// A region for each place where `pattern` fits, best first.
template <class = void>
Value find_template(Value image, Value pattern, const FindTemplateOptions& options = {}) {
  return step("skerry:find_template", {image, {"template", pattern}},
              {{"score", options.score}, {"limit", options.limit}});
}

/// Each pixel's distance from the nearest zero pixel, by the metric "l2", "l1" or "chessboard".
template <class = void>
Value distance_transform(Value mask, const std::string& metric = "l2") {
  return step("skerry:distance_transform", {mask}, {{"metric", metric}});
}

}
