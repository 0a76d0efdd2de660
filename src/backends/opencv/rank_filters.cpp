// Erosion, dilation and the median filter.
#include <algorithm>
#include <cmath>

#include "backends/opencv/operands.hpp"

namespace skerry::opencv {
namespace {

using cv::Mat;

Mat structuring_element(const Params& params) {
  const std::string& name = params.text("shape");
  const int shape = name == "rect" ? cv::MORPH_RECT : (name == "cross" ? cv::MORPH_CROSS : cv::MORPH_ELLIPSE);
  return cv::getStructuringElement(shape, {params.size("size").width, params.size("size").height});
}

/// Each column of an ellipse holds the shorter ones, so it starts from their result. The cost follows the side, where
/// that of OpenCV's call follows the area.
void fold_columns(const Mat& in, Mat& out, const Mat& element, bool dilates, int border) {
  const auto fold = [&](Mat& kept, const Mat& other) {
    if (kept.empty()) return other.copyTo(kept);
    if (dilates) return cv::max(kept, other, kept);
    cv::min(kept, other, kept);
  };
  std::vector<cv::Rect> columns;
  for (int x = 0; x < element.cols; ++x)
    if (const cv::Rect box = cv::boundingRect(element.col(x).clone()); !box.empty())
      columns.push_back(box + cv::Point(x, 0));
  std::ranges::sort(columns, {}, &cv::Rect::height);
  Mat padded;
  cv::copyMakeBorder(in, padded, element.rows / 2, (element.rows - 1) / 2, element.cols / 2, (element.cols - 1) / 2,
                     border);
  // So few rows stay in the cache.
  constexpr int band = 8;
  for (int top = 0; top < in.rows; top += band) {
    const int rows = std::min(band, in.rows - top);
    Mat vertical;
    Mat result;
    cv::Rect done;
    for (const cv::Rect& column : columns) {
      for (int y = column.y; y < column.br().y; ++y)
        if (y < done.y || y >= done.br().y) fold(vertical, padded.rowRange(top + y, top + y + rows));
      done = column;
      fold(result, vertical.colRange(column.x, column.x + in.cols));
    }
    result.copyTo(out.rowRange(top, top + rows));
  }
}

void apply_once(const Mat& in, Mat& out, const Mat& element, bool dilates, const Params& params) {
  // An edge pixel that stands for those outside is in the window anyway, and OpenCV's constant would beat infinity.
  const int border = border_of(params) == cv::BORDER_CONSTANT ? cv::BORDER_REPLICATE : border_of(params);
  if (params.text("shape") == "ellipse" && std::min(element.rows, element.cols) >= 15)
    return fold_columns(in, out, element, dilates, border);
  cv::morphologyEx(in, out, dilates ? cv::MORPH_DILATE : cv::MORPH_ERODE, element, {-1, -1}, 1, border);
}

void morphology(const Operation& operation, std::span<const Mat> in, Mat& out) {
  const Params& params = operation.params;
  const bool dilates = (params.has("operation") ? params.text("operation") : operation.op->name) == "dilate";
  const Mat element = structuring_element(params);
  // NaN counts as the infinity that never wins.
  apply_once(without_nan(in[0], dilates ? -HUGE_VAL : HUGE_VAL), out, element, dilates, params);
  Mat before;
  for (int done = 1; done < params.integer("iterations"); ++done) {
    // Once an iteration changes nothing, nor will the rest. That bounds the time of a large element.
    if (!before.empty() && as_image(before) == as_image(out)) break;
    out.copyTo(before);
    apply_once(before, out, element, dilates, params);
  }
}

void median_blur(const Operation& operation, std::span<const Mat> in, Mat& out) {
  const int size = operation.params.integer("size");
  if (size <= 5 || in[0].channels() != 2) return cv::medianBlur(without_nan(in[0], HUGE_VAL), out, size);
  // OpenCV's large median takes any number of channels but two.
  std::vector<Mat> channels;
  cv::split(in[0], channels);
  for (Mat& channel : channels) cv::medianBlur(channel.clone(), channel, size);
  cv::merge(channels, out);
}

const bool added = add_mat_kernel("erode", morphology) && add_mat_kernel("dilate", morphology) &&
                   add_mat_kernel("repeat_morphology", morphology) && add_mat_kernel("median_blur", median_blur);

}  // namespace
}  // namespace skerry::opencv
