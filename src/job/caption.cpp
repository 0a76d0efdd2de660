#include "job/caption.hpp"

#include <algorithm>
#include <vector>

#include "backends/opencv/text/text_line.hpp"

namespace skerry::job {
namespace {

constexpr opencv::TextSize text_size{.scale = 0.4};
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
  std::vector<opencv::TextLine> texts;
  for (const std::string& line : lines) {
    texts.emplace_back(line, text_size, line.size());
    width = std::max(width, texts.back().width() + (2 * margin));
  }
  Tensor captioned(DType::u8, {pixels.rows + (line_height * std::ssize(lines)) + margin, width, pixels.channels()});
  cv::Mat canvas = as_mat(captioned);
  canvas = cv::Scalar::all(255);
  pixels.copyTo(canvas(cv::Rect({}, pixels.size())));
  cv::Point pen(margin, pixels.rows);
  for (const opencv::TextLine& text : texts) {
    pen.y += line_height;
    text.paint(canvas, pen, 0);
  }
  return captioned;
}

}
