// The kernels that fit, score, grow and turn rotated rectangles.

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/opencv/canvas.hpp"
#include "backends/opencv/table.hpp"
#include "core/fail.hpp"
#include "core/masks.hpp"
#include "core/pixel_aspect.hpp"

namespace skerry::opencv {
namespace {

/// The outline of a region's mask, or else its points, or else its corners.
std::vector<Point> outline_of(const Region& region) {
  if (!region.mask) {
    const std::array<Point, 4> corners = region.corners();
    return region.points.empty() ? std::vector(corners.begin(), corners.end()) : region.points;
  }
  const auto [width, height] = region.mask->size();
  const MaskReader covers(Region{}, *region.mask);
  std::vector<Point> outline;
  for (int y = 0; y < height; ++y) {
    const auto centre = [&, columns = width, rows = height](int x) {
      return Point{static_cast<float>((x + 0.5) / columns), static_cast<float>((y + 0.5) / rows)};
    };
    // Only the two ends of a row can be on the convex hull.
    int first = 0;
    int last = width - 1;
    while (first <= last && !covers(centre(first))) ++first;
    while (first < last && !covers(centre(last))) --last;
    if (first <= last) outline.insert(outline.end(), {region.map(centre(first)), region.map(centre(last))});
  }
  return outline;
}

void min_area_rect(const Operation& /*operation*/, Call& call) {
  Region region = call.inputs[0].region();
  std::vector<cv::Point2f> points;
  for (const Point point : outline_of(region))
    if (std::abs(point.x) < 1e9F && std::abs(point.y) < 1e9F) points.emplace_back(point.x, point.y);
  if (points.size() < 3) return;
  const cv::RotatedRect fitted = cv::minAreaRect(points);

  // OpenCV's releases differ in the angle's range. Whole quarter turns only rename the sides.
  const double quarters = std::round(fitted.angle / 90);
  const double angle = (fitted.angle - (90 * quarters)) * CV_PI / 180;
  cv::Size2d size = fitted.size;
  if (std::fmod(quarters, 2) != 0) std::swap(size.width, size.height);
  const cv::Point2d across = size.width * cv::Point2d(std::cos(angle), std::sin(angle));
  const cv::Point2d down = size.height * cv::Point2d(-std::sin(angle), std::cos(angle));
  const cv::Point2d corner = cv::Point2d(fitted.center) - ((across + down) / 2);
  region.map = {{across.x, down.x, corner.x, across.y, down.y, corner.y, 0, 0, 1}};
  region.points.clear();
  region.point_depths.clear();
  region.point_scores.clear();
  region.mask.reset();
  if (region.valid()) call.outputs[0] = std::move(region);
}

/// The pixels of row `y` whose centres lie in a convex outline or on it.
cv::Range pixels_within(const std::array<Point, 4>& corners, int y, int width) {
  constexpr double slack = 1e-2;
  const double centre = y + 0.5;
  double left = std::numeric_limits<double>::infinity();
  double right = -left;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const auto [top, bottom] = std::ranges::minmax(corners[i], corners[(i + 1) % corners.size()], {}, &Point::y);
    if (top.y == bottom.y || centre < top.y - slack || centre > bottom.y + slack) continue;
    const double share = std::clamp((centre - top.y) / (double{bottom.y} - top.y), 0.0, 1.0);
    const double x = std::lerp(double{top.x}, double{bottom.x}, share);
    left = std::min(left, x);
    right = std::max(right, x);
  }
  const auto within = [&](double x) { return static_cast<int>(std::clamp<double>(x, 0, width)); };
  return {within(std::ceil(left - 0.5 - slack)), within(std::floor(right + 0.5 + slack))};
}

void score_by_mean(const Operation& /*operation*/, Call& call) {
  Region region = call.inputs[0].region();
  const cv::Mat image = as_mat(call.inputs[1].image());
  const std::array<Point, 4> corners = region.corners();
  const cv::Rect area = pixels_under(region.box(), image.size());
  double sum = 0;
  double count = 0;
  for (int y = area.y; y < area.br().y; ++y) {
    const cv::Range columns = pixels_within(corners, y, image.cols);
    if (columns.size() <= 0) continue;
    sum += cv::sum(image.row(y).colRange(columns))[0];
    count += columns.size();
  }
  region.score = count > 0 ? sum / count : 0;
  call.outputs[0] = std::move(region);
}

void grow_regions(const Operation& operation, Call& call) {
  Region region = call.inputs[0].region();
  const double width = region.width();
  const double height = region.height();
  const double distance =
      operation.params.number("pixels") + (operation.params.number("ratio") * width * height / (2 * (width + height)));
  if (std::min(width, height) + (2 * distance) <= 0) return;
  const double x = distance / width;
  const double y = distance / height;
  region.map = region.map * Transform{{1 + (2 * x), 0, -x, 0, 1 + (2 * y), -y, 0, 0, 1}};
  region.mask.reset();
  if (region.valid()) call.outputs[0] = std::move(region);
}

void turn_regions(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  Region region = call.inputs[0].region();
  bool wanted = !params.has("taller_than") || region.height() >= params.number("taller_than") * region.width();
  if (call.inputs.size() > 1) {
    const std::vector<double> condition = call.inputs[1].tensor().numbers();
    if (condition.size() != 1) fail("'if' takes one number for each region, not {}", condition.size());
    wanted &= condition[0] != 0;
  }
  for (int quarters = (params.integer("degrees") / 90 + 4) % 4; wanted && quarters > 0; --quarters) {
    region.map = region.map * Transform{{0, -1, 1, 1, 0, 0, 0, 0, 1}};
    region.mask.reset();
  }
  call.outputs[0] = std::move(region);
}

const bool added = add_kernel({"min_area_rect", in_screen_coordinates(min_area_rect)}) &&
                   add_kernel({"score_by_mean", score_by_mean}) &&
                   add_kernel({"grow_regions", in_screen_coordinates(grow_regions)}) &&
                   add_kernel({"turn_regions", in_screen_coordinates(turn_regions)});

}
}
