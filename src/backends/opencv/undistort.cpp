// The kernel of `undistort`. It computes the map for cv::remap itself, since calib3d would load three more libraries
// at each start for these two formulas.

#include <algorithm>
#include <cmath>
#include <list>
#include <mutex>

#include "backends/opencv/table.hpp"

namespace skerry::opencv {
namespace {

/// Where the lens shows the ray through x, y on the plane at distance 1.
cv::Point2d distorted(cv::Point2d ray, const std::array<double, 12>& coefficients, bool fisheye) {
  const double r2 = ray.dot(ray);
  if (fisheye) {
    if (r2 == 0) return ray;
    const double angle = std::atan(std::sqrt(r2));
    double series = 0;
    for (int i = 3; i >= 0; --i) series = (series + coefficients[i]) * angle * angle;
    return ray * (angle * (1 + series) / std::sqrt(r2));
  }
  const auto [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4] = coefficients;
  const double radial = (1 + (r2 * (k1 + (r2 * (k2 + (r2 * k3)))))) / (1 + (r2 * (k4 + (r2 * (k5 + (r2 * k6))))));
  const auto [x, y] = ray;
  return {(x * radial) + (2 * p1 * x * y) + (p2 * (r2 + (2 * x * x))) + (r2 * (s1 + (r2 * s2))),
          (y * radial) + (2 * p2 * x * y) + (p1 * (r2 + (2 * y * y))) + (r2 * (s3 + (r2 * s4)))};
}

/// In the fixed-point form that cv::remap is fastest with.
struct LensMap {
  LensMap(Params lens, cv::Size size) : params(std::move(lens)) {
    const std::vector<double> camera = params.tensor("camera").numbers();
    const Size calibrated = params.has("size") ? params.size("size") : Size{size.width, size.height};
    const cv::Point2d scale(1.0 * size.width / calibrated.width, 1.0 * size.height / calibrated.height);
    const cv::Point2d focal(camera[0] * scale.x, camera[1] * scale.y);
    const cv::Point2d centre(((camera[2] + 0.5) * scale.x) - 0.5, ((camera[3] + 0.5) * scale.y) - 0.5);
    const cv::Point2d zoomed = focal * params.number("zoom");
    const bool fisheye = params.flag("fisheye");
    std::array<double, 12> coefficients{};
    std::ranges::copy(params.numbers("distortion"), coefficients.begin());

    // Far places and NaN become places just as far outside as 16 bits hold.
    const auto bounded = [](double place) { return static_cast<float>(std::fmin(std::fmax(place, -32767), 32767)); };
    cv::Mat2f places(size);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const cv::Point2d at = distorted({(x - centre.x) / zoomed.x, (y - centre.y) / zoomed.y}, coefficients, fisheye);
        places(y, x) = {bounded((at.x * focal.x) + centre.x), bounded((at.y * focal.y) + centre.y)};
      }
    }
    cv::convertMaps(places, cv::noArray(), pixels, fractions, CV_16SC2);
  }

  Params params;
  cv::Mat pixels;
  cv::Mat fractions;
};

/// A map costs more than its use, so the ones used last are kept.
class LensMaps {
 public:
  LensMap get(const Params& params, cv::Size size) {
    const std::scoped_lock lock(mutex_);
    const auto fits = [&](const LensMap& map) { return map.pixels.size() == size && map.params == params; };
    if (const auto found = std::ranges::find_if(maps_, fits); found != maps_.end())
      maps_.splice(maps_.begin(), maps_, found);
    else
      maps_.emplace_front(params, size);
    if (maps_.size() > capacity) maps_.pop_back();
    return maps_.front();
  }

 private:
  static constexpr std::size_t capacity = 16;

  std::mutex mutex_;
  std::list<LensMap> maps_;
};

void undistort(const Operation& operation, std::span<const cv::Mat> in, cv::Mat& out) {
  // Never destroyed, since a stream may still run at exit.
  static auto* const maps = new LensMaps;
  const LensMap map = maps->get(operation.params, out.size());
  cv::remap(in[0], out, map.pixels, map.fractions, cv::INTER_LINEAR);
}

const bool added = add_mat_kernel("undistort", undistort);

}
}
