// Kernels that have no fused form: edges, the bilateral filter, pyramids, integrals, contours, components and corners.

#include <algorithm>

#include "backends/opencv/table.hpp"
#include "core/fail.hpp"
#include "core/limits.hpp"

namespace skerry::opencv {
namespace {

using Mats = std::span<const cv::Mat>;

void canny(const Operation& operation, Mats in, cv::Mat& out) {
  const Params& params = operation.params;
  cv::Canny(in[0], out, params.number("low"), params.number("high"), params.integer("size"), params.flag("l2"));
}

void bilateral_filter(const Operation& operation, Mats in, cv::Mat& out) {
  const Params& params = operation.params;
  // OpenCV indexes a table by the differences of pixels, whatever they are.
  if (in[0].depth() == CV_32F && !cv::checkRange(in[0], true, nullptr, -1e30, 1e30))
    fail("the picture has pixels that are NaN or infinite; replace them first");
  cv::bilateralFilter(in[0], out, params.integer("size"), params.number("sigma_color"), params.number("sigma_space"));
}

void connected_components(const Operation& operation, Mats in, cv::Mat& out) {
  cv::connectedComponents(in[0], out, operation.params.integer("connectivity"), CV_32S);
}

Region region_of(const cv::Rect2f& box) { return Region::of({box.x, box.y, box.br().x, box.br().y}); }

/// OpenCV counts from the centre of the first pixel.
Point point_of(cv::Point2f point) { return {point.x + 0.5F, point.y + 0.5F}; }

/// The indices from `first` on whose area is at least `min_area`, largest first.
std::vector<int> by_area(const std::vector<double>& areas, int first, const Params& params) {
  std::vector<int> order;
  const double least = params.number("min_area");
  for (int i = first; i < std::ssize(areas); ++i)
    if (areas[i] >= least) order.push_back(i);
  std::ranges::sort(order, {}, [&](int i) { return std::pair(-areas[i], i); });
  return order;
}

void find_contours(const Operation& operation, Call& call) {
  std::vector<std::vector<cv::Point>> contours;
  cv::findContours(as_mat(call.inputs[0].image()), contours,
                   operation.params.flag("inner") ? cv::RETR_LIST : cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
  std::vector<double> areas;
  areas.reserve(contours.size());
  for (const std::vector<cv::Point>& contour : contours) areas.push_back(cv::contourArea(contour));

  List regions;
  for (const int i : by_area(areas, 0, operation.params)) {
    Region region = region_of(cv::boundingRect(contours[i]));
    for (const cv::Point& point : contours[i]) region.points.push_back(point_of(point));
    regions.emplace_back(std::move(region));
  }
  call.outputs[0] = std::move(regions);
}

void find_components(const Operation& operation, Call& call) {
  cv::Mat labels;
  cv::Mat_<int> stats;
  cv::Mat_<double> centroids;
  cv::connectedComponentsWithStats(as_mat(call.inputs[0].image()), labels, stats, centroids,
                                   operation.params.integer("connectivity"));
  const cv::Mat_<int> areas = stats.col(cv::CC_STAT_AREA);

  const std::vector<int> order = by_area({areas.begin(), areas.end()}, 1, operation.params);
  // Long slanted blobs have boxes that lie over one another, and each gets a mask of its box's size.
  std::size_t bytes = 0;
  for (const int i : order)
    bytes += static_cast<std::size_t>(stats(i, cv::CC_STAT_WIDTH)) * stats(i, cv::CC_STAT_HEIGHT);
  if (bytes > max_value_bytes)
    fail("the masks of {} blobs are over the limit of {} GiB; use connected_components", order.size(),
         max_value_bytes >> 30);

  List regions;
  for (const int i : order) {
    const cv::Rect box(stats(i, cv::CC_STAT_LEFT), stats(i, cv::CC_STAT_TOP), stats(i, cv::CC_STAT_WIDTH),
                       stats(i, cv::CC_STAT_HEIGHT));
    Region region = region_of(box);
    region.points = {point_of(cv::Point2d(centroids(i, 0), centroids(i, 1)))};
    region.mask = as_image(labels(box) == i);
    region.frame_size = {labels.cols, labels.rows};
    regions.emplace_back(std::move(region));
  }
  call.outputs[0] = std::move(regions);
}

void good_features_to_track(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  std::vector<cv::Point2f> corners;
  cv::goodFeaturesToTrack(as_mat(call.inputs[0].image()), corners, params.integer("limit"), params.number("quality"),
                          params.number("distance"), cv::noArray(), params.integer("size"), params.flag("harris"));
  std::vector<double> rows;
  for (const cv::Point2f& corner : corners) rows.insert(rows.end(), {point_of(corner).x, point_of(corner).y});
  call.outputs[0] = Tensor::of(DType::f32, {std::ssize(corners), 2}, rows);
}

const bool added =
    add_mat_kernel("canny", canny) && add_mat_kernel("bilateral_filter", bilateral_filter) &&
    add_mat_kernel("integral",
                   [](const Operation&, Mats in, cv::Mat& out) { cv::integral(in[0], out, out.depth()); }) &&
    add_mat_kernel("pyr_down", [](const Operation&, Mats in, cv::Mat& out) { cv::pyrDown(in[0], out); }) &&
    add_mat_kernel("pyr_up", [](const Operation&, Mats in, cv::Mat& out) { cv::pyrUp(in[0], out); }) &&
    add_mat_kernel("connected_components", connected_components) && add_kernel({"find_contours", find_contours}) &&
    add_kernel({"find_components", find_components}) && add_kernel({"good_features_to_track", good_features_to_track});

}
}
