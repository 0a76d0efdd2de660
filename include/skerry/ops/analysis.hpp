#pragma once

#include <optional>
#include <string>

#include "skerry/graph.hpp"

// Ops that OpenCV runs whole, and that fuse with nothing.

namespace SKERRY_API skerry {

struct CannyOptions {
  double low = 50;
  double high = 150;
  int size = 3;
  bool l2 = false;
};
Value canny(Value image, const CannyOptions& options = {});

struct BilateralOptions {
  int size = 9;
  double sigma_color = 75;
  double sigma_space = 75;
};
Value bilateral_filter(Value image, const BilateralOptions& options = {});

/// Sums of all pixels above and to the left, one row and column larger than the image.
Value integral(Value image, std::optional<DType> dtype = {});

Value pyr_down(Value image);
Value pyr_up(Value image);

struct ContourOptions {
  /// Holes, and what lies inside them, too.
  bool inner = false;
  double min_area = 0;
};
/// A region for each contour, with its vertices as points.
Value find_contours(Value mask, const ContourOptions& options = {});

/// An `i32` image that labels the connected components from 1.
Value connected_components(Value mask, int connectivity = 8);

struct ComponentOptions {
  int connectivity = 8;
  double min_area = 0;
};
/// A region with a mask for each connected component.
Value find_components(Value mask, const ComponentOptions& options = {});

struct CornerOptions {
  int limit = 500;
  double quality = 0.01;
  double distance = 10;
  int size = 3;
  bool harris = false;
};
/// Corners as rows of x, y, strongest first.
Value good_features_to_track(Value image, const CornerOptions& options = {});

struct BackgroundOptions {
  /// "mog2" or "knn".
  std::string method = "mog2";
  int history = 500;
  std::optional<double> threshold;
  bool shadows = true;
};
/// A mask that is 255 where the picture differs from what its source has shown so far, and 127 for shadows.
Value subtract_background(Value image, const BackgroundOptions& options = {});

struct FlowOptions {
  int size = 21;
  int levels = 3;
};
/// Where the previous frame's `points` have gone, as rows of x and y then, and x and y now.
Value optical_flow(Value image, Value points, const FlowOptions& options = {});

}
