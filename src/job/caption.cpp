#include "job/caption.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace skerry::job {
namespace {

constexpr int font = cv::FONT_HERSHEY_SIMPLEX;
constexpr double font_scale = 0.4;
constexpr int line_height = 16;
constexpr int margin = 5;

cv::Mat as_mat(const Tensor& packed) {
  const Shape& shape = packed.shape();
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), CV_8UC(static_cast<int>(shape[2])), packed.data()};
}

}

Tensor with_caption(const Tensor& picture, std::span<const std::string> lines) {
  const cv::Mat pixels = as_mat(picture);
  int width = pixels.cols;
  for (const std::string& line : lines)
    width = std::max(width, cv::getTextSize(line, font, font_scale, 1, nullptr).width + (2 * margin));
  Tensor captioned(DType::u8, {pixels.rows + (line_height * std::ssize(lines)) + margin, width, pixels.channels()});
  cv::Mat canvas = as_mat(captioned);
  canvas = cv::Scalar::all(255);
  pixels.copyTo(canvas(cv::Rect({}, pixels.size())));
  cv::Point pen(margin, pixels.rows);
  for (const std::string& line : lines) {
    pen.y += line_height;
    cv::putText(canvas, line, pen, font, font_scale, cv::Scalar::all(0), 1, cv::LINE_AA);
  }
  return captioned;
}

}
