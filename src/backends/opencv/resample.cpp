#include "backends/opencv/resample.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <opencv2/imgproc.hpp>
#include <vector>

namespace skerry::opencv {
namespace {

/// The source pixels of one output pixel along one axis.
struct Tap {
  int index;
  float weight;
};
using Taps = std::vector<Tap>;

double cubic(double distance, double a) {
  const double x = std::abs(distance);
  if (x < 1) return ((((a + 2) * x) - (a + 3)) * x * x) + 1;
  return x < 2 ? (((((x - 5) * x) + 8) * x) - 4) * a : 0;
}

double triangle(double distance) { return std::max(0.0, 1 - std::abs(distance)); }

/// Also for positions that are huge or not numbers.
double bounded(double position, double low, double high) { return std::fmin(std::fmax(position, low), high); }
int pixel_at(double position, int length) { return static_cast<int>(bounded(position, 0, length - 1)); }

void add_point_taps(Taps& taps, double centre, int length, bool is_cubic) {
  const double position = bounded(centre - 0.5, -2, length + 1);
  const int reach = is_cubic ? 2 : 1;
  const int before = static_cast<int>(std::floor(position));
  for (int i = before - reach + 1; i <= before + reach; ++i) {
    const double weight = is_cubic ? cubic(i - position, -0.75) : triangle(i - position);
    taps.push_back({std::clamp(i, 0, length - 1), static_cast<float>(weight)});
  }
}

/// Unless both axes shrink, OpenCV gives all but the first pixel's share to the second.
void add_area_taps(Taps& taps, double start, double width, int length, bool shrinks) {
  const int first = pixel_at(start, length);
  const int last = shrinks ? pixel_at(start + width, length) : std::min(first + 1, length - 1);
  double covered = 0;
  for (int i = first; i <= last; ++i) {
    const double share = i == last ? 1 : bounded((i + 1 - start) / width, 0, 1);
    taps.push_back({i, static_cast<float>(share - covered)});
    covered = share;
  }
}

/// Pillow widens the filter by the scale, and cuts it off at the edges.
void add_antialias_taps(Taps& taps, double centre, double width, int length, bool is_cubic) {
  if (!(centre >= 0 && centre <= length)) return taps.push_back({pixel_at(centre, length), 1});
  const double scale = std::max(width, 1.0);
  const double reach = scale * (is_cubic ? 2 : 1);
  double sum = 0;
  for (int i = pixel_at(centre - reach, length); i <= pixel_at(centre + reach, length); ++i) {
    const double distance = (i + 0.5 - centre) / scale;
    taps.push_back({i, static_cast<float>(is_cubic ? cubic(distance, -0.5) : triangle(distance))});
    sum += taps.back().weight;
  }
  for (Tap& tap : taps) tap.weight = static_cast<float>(tap.weight / sum);
}

bool is_cubic(Interpolation mode) { return mode == Interpolation::cubic || mode == Interpolation::cubic_antialias; }

std::vector<Taps> axis_taps(double origin, double step, cv::Range range, int length, Interpolation mode, bool shrinks) {
  std::vector<Taps> all;
  for (int i = range.start; i < range.end; ++i) {
    Taps& taps = all.emplace_back();
    const double width = std::abs(step);
    const double start = origin + ((step < 0 ? i + 1 : i) * step);
    if (mode == Interpolation::nearest)
      taps.push_back({pixel_at(start, length), 1});
    else if (mode == Interpolation::area)
      add_area_taps(taps, start, width, length, shrinks);
    else if (antialiased(mode))
      add_antialias_taps(taps, start + (width / 2), width, length, is_cubic(mode));
    else
      add_point_taps(taps, start + (width / 2), length, is_cubic(mode));
  }
  return all;
}

/// Pillow keeps integer pixels between its two passes.
template <class T>
float after_pass(float value, Interpolation mode) {
  if (!antialiased(mode) || !std::is_integral_v<T>) return value;
  return std::clamp<float>(std::floor(value + 0.5F), std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max());
}

template <class T>
float weighted_sum(const T* row, int channels, const Taps& taps) {
  float sum = 0;
  for (const auto& [index, weight] : taps) sum += weight * static_cast<float>(row[index * channels]);
  return sum;
}

template <class T>
void resample_separably(const cv::Mat& source, const Transform& map, const cv::Rect& window, Interpolation mode,
                        cv::Mat& out) {
  const int channels = source.channels();
  const bool shrinks = std::abs(map.m[0]) >= 1 && std::abs(map.m[4]) >= 1;
  const auto across = axis_taps(map.m[2], map.m[0], {window.x, window.br().x}, source.cols, mode, shrinks);
  const auto down = axis_taps(map.m[5], map.m[4], {window.y, window.br().y}, source.rows, mode, shrinks);

  std::vector<std::vector<float>> narrowed(source.rows);
  const auto narrowed_row = [&](int y) -> const std::vector<float>& {
    if (narrowed[y].empty())
      for (const Taps& taps : across)
        for (int c = 0; c < channels; ++c)
          narrowed[y].push_back(after_pass<T>(weighted_sum(source.ptr<T>(y) + c, channels, taps), mode));
    return narrowed[y];
  };
  for (int y = 0; y < out.rows; ++y) {
    const std::span row(out.ptr<float>(y), static_cast<std::size_t>(out.cols) * channels);
    for (const auto& [index, weight] : down[y]) {
      const std::vector<float>& part = narrowed_row(index);
      for (std::size_t i = 0; i < row.size(); ++i) row[i] += weight * part[i];
    }
    for (float& value : row) value = after_pass<T>(value, mode);
  }
}

template <class T>
void gather(const cv::Mat& source, const Transform& map, const cv::Rect& window, Interpolation mode, cv::Mat& out) {
  const int channels = source.channels();
  const auto find_taps = [&](Taps& taps, double centre, int length) {
    taps.clear();
    if (mode == Interpolation::nearest) return taps.push_back({pixel_at(centre, length), 1});
    add_point_taps(taps, centre, length, is_cubic(mode));
  };
  Taps across;
  Taps down;
  for (int y = 0; y < out.rows; ++y) {
    for (int x = 0; x < out.cols; ++x) {
      const auto row = [&](std::size_t i) {
        return (map.m[3 * i] * (window.x + x + 0.5)) + (map.m[(3 * i) + 1] * (window.y + y + 0.5)) + map.m[(3 * i) + 2];
      };
      find_taps(across, row(0) / row(2), source.cols);
      find_taps(down, row(1) / row(2), source.rows);
      for (int c = 0; c < channels; ++c)
        for (const auto& [index, weight] : down)
          out.ptr<float>(y, x)[c] += weight * weighted_sum(source.ptr<T>(index) + c, channels, across);
    }
  }
}

}

int interpolation_flag(Interpolation mode) {
  constexpr std::array flags{cv::INTER_LINEAR, cv::INTER_NEAREST, cv::INTER_CUBIC, cv::INTER_AREA};
  return flags.at(static_cast<std::size_t>(mode));
}

cv::Mat resample(const cv::Mat& source, const Transform& to_source, const cv::Rect& window, Interpolation mode) {
  cv::Mat out = cv::Mat::zeros(window.size(), CV_32FC(source.channels()));
  const auto run = [&]<class T>(T /*element*/) {
    (separable(to_source) ? resample_separably<T> : gather<T>)(source, to_source, window, mode, out);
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
