#include "backends/opencv/resample.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "ops/taps.hpp"

namespace skerry::opencv {
namespace {

/// The windows of some output pixels along one axis.
struct Windows {
  Windows(const AxisFilter& filter, int start, int count) : taps(filter.taps()), weights(count * taps) {
    for (int i = 0; i < count; ++i) firsts.push_back(filter.weigh(start + i, weights_of(i)));
  }
  std::span<float> weights_of(int i) { return std::span(weights).subspan(i * taps, taps); }

  std::size_t taps;
  std::vector<float> weights;
  std::vector<int> firsts;
};

template <class T>
float round_as_pillow(double value, Interpolation mode) {
  if (!is_wide(mode) || !std::is_integral_v<T>) return static_cast<float>(value);
  using Limits = std::numeric_limits<T>;
  return static_cast<float>(std::clamp<double>(std::floor(value + 0.5), Limits::lowest(), Limits::max()));
}

/// In doubles, sums of 8-bit pixels are exact, as in Pillow.
template <class T>
double along_row(const cv::Mat& source, int y, int first, int channel, std::span<const float> weights) {
  const T* row = source.ptr<T>(std::min(y, source.rows - 1)) + channel;
  double sum = 0;
  for (int x = first; const float weight : weights)
    sum += weight * static_cast<double>(row[std::min(x++, source.cols - 1) * source.channels()]);
  return sum;
}

template <class T>
void resample_separably(const cv::Mat& source, const Transform& map, const cv::Rect& window, Interpolation mode,
                        cv::Mat& out) {
  Windows horizontal(AxisFilter(map, 0, {source.cols, source.rows}, mode), window.x, window.width);
  Windows vertical(AxisFilter(map, 1, {source.cols, source.rows}, mode), window.y, window.height);
  std::vector<std::vector<float>> filtered(source.rows + vertical.taps);
  const auto filtered_row = [&](int y) -> const std::vector<float>& {
    if (filtered[y].empty())
      for (int x = 0; x < out.cols; ++x)
        for (int c = 0; c < out.channels(); ++c)
          filtered[y].push_back(
              round_as_pillow<T>(along_row<T>(source, y, horizontal.firsts[x], c, horizontal.weights_of(x)), mode));
    return filtered[y];
  };
  std::vector<double> sums;
  for (int y = 0; y < out.rows; ++y) {
    sums.assign(static_cast<std::size_t>(out.cols) * out.channels(), 0);
    for (int from = vertical.firsts[y]; const double weight : vertical.weights_of(y)) {
      const std::vector<float>& part = filtered_row(from++);
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += weight * part[i];
    }
    std::ranges::transform(sums, out.ptr<float>(y), [&](double sum) { return round_as_pillow<T>(sum, mode); });
  }
}

template <class T>
void gather(const cv::Mat& source, const Transform& map, const cv::Rect& window, Interpolation mode, cv::Mat& out) {
  const cv::Matx33d matrix(map.m.data());
  std::vector<float> horizontal(point_taps(mode));
  std::vector<float> vertical(horizontal.size());
  for (int y = 0; y < out.rows; ++y) {
    for (int x = 0; x < out.cols; ++x) {
      const cv::Vec3d centre = matrix * cv::Vec3d(window.x + x + 0.5, window.y + y + 0.5, 1);
      const int left = AxisFilter::at(centre[0] / centre[2], source.cols, mode).weigh(0, horizontal);
      const int top = AxisFilter::at(centre[1] / centre[2], source.rows, mode).weigh(0, vertical);
      for (int c = 0; c < out.channels(); ++c)
        for (int row = top; const float weight : vertical)
          out.ptr<float>(y, x)[c] += static_cast<float>(weight * along_row<T>(source, row++, left, c, horizontal));
    }
  }
}

}  // namespace

int interpolation_flag(Interpolation mode) {
  constexpr std::array flags{cv::INTER_LINEAR, cv::INTER_NEAREST, cv::INTER_CUBIC, cv::INTER_AREA};
  return flags.at(static_cast<std::size_t>(mode));
}

cv::Mat resample(const cv::Mat& source, const Transform& to_source, const cv::Rect& window, Interpolation mode) {
  cv::Mat out = cv::Mat::zeros(window.size(), CV_32FC(source.channels()));
  const auto run = [&]<class T>(T /*element*/) {
    if (to_source.axis_aligned())
      resample_separably<T>(source, to_source, window, mode, out);
    else
      gather<T>(source, to_source, window, mode, out);
    return out;
  };
  switch (source.depth()) {
    case CV_8U:
      return run(std::uint8_t{});
    case CV_16U:
      return run(std::uint16_t{});
    case CV_16S:
      return run(std::int16_t{});
    case CV_32S:
      return run(std::int32_t{});
    default:
      return run(float{});
  }
}

}
