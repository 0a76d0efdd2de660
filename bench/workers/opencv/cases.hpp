#pragma once

#include <array>
#include <functional>
#include <map>
#include <opencv2/core.hpp>
#include <span>
#include <string>
#include <vector>

#include "../worker.hpp"

namespace bench {

/// It lasts from call to call, so outputs and temporaries are allocated only by the first.
struct Work {
  explicit Work(const Job& job);
  Elements elements() const;

  /// The inputs.
  cv::Mat a, b, c;
  cv::Mat out;
  /// Outputs after the first.
  std::array<cv::Mat, 2> more;
  std::array<cv::Mat, 6> t;
  /// What `out` must be multiplied by to compare. That is not timed.
  double gain = 1;
};

using Calls = std::map<std::string, std::function<void(Work&)>>;

/// Each chain, op by op.
const Calls& chains();
/// The chains for which OpenCV has one function that does all or most of the work.
const Calls& single_calls();
const Calls& lone_ops();

/// G-API on its OpenCV backend and on Fluid, or nothing if the job has no graph.
std::vector<Contestant> gapi_contestants(const Job& job);

/// A chain that is data, with one call for each step.
Contestant interpreted_calls(const Job& job);
/// The same as a graph of G-API. If the job is called "Fluid", Fluid does each step that it can.
Contestant interpreted_graph(const Job& job);

/// "u8" gives CV_8U.
int depth_of(const std::string& dtype);
/// Planar YUV is one channel, half as tall again as the picture.
cv::Mat as_mat(const Picture& picture);
Elements elements_of(const cv::Mat& matrix);
/// A row of numbers, or `rows` of them, as a matrix of that depth.
cv::Mat matrix_of(std::span<const double> numbers, int depth, int rows = 1);
const cv::Mat& gamma_lut();
std::vector<cv::Mat> crops_of(const cv::Mat& picture, const cv::Mat& boxes);
/// Makes `tensor` with its bars, unless it exists, and gives the part of each plane that a picture of that shape fills.
std::array<cv::Mat, 3> letterbox_planes(cv::Mat& tensor, cv::Size picture);

}
