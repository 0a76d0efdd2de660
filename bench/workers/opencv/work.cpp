#include <algorithm>
#include <iterator>

#include "../settings.hpp"
#include "cases.hpp"

namespace bench {
namespace {

const std::map<std::string, int> depths{{"u8", CV_8U},   {"u16", CV_16U}, {"i16", CV_16S},
                                        {"i32", CV_32S}, {"f32", CV_32F}, {"f64", CV_64F}};

}

int depth_of(const std::string& dtype) { return depths.at(dtype); }

cv::Mat as_mat(const Picture& picture) {
  const bool planar = picture.color == "i420" || picture.color == "nv12";
  const int rows = planar ? picture.height * 3 / 2 : picture.height;
  const int depth = depth_of(picture.dtype);
  const int channels = static_cast<int>(picture.bytes / rows / picture.width / CV_ELEM_SIZE(depth));
  return {rows, picture.width, CV_MAKETYPE(depth, channels), picture.data.get()};
}

Elements elements_of(const cv::Mat& matrix) {
  const cv::Mat packed = matrix.isContinuous() ? matrix : matrix.clone();
  const auto* first = reinterpret_cast<const std::byte*>(packed.data);
  const auto named = std::ranges::find_if(depths, [&](const auto& entry) { return entry.second == matrix.depth(); });
  return {named->first, {first, first + (packed.total() * packed.elemSize())}};
}

Work::Work(const Job& job) {
  const std::array inputs{&a, &b, &c};
  for (std::size_t i = 0; i < job.inputs.size(); ++i) *inputs.at(i) = as_mat(job.inputs[i]);
}

Elements Work::elements() const {
  cv::Mat scaled;
  out.convertTo(scaled, -1, gain);
  Elements all = elements_of(scaled);
  for (const cv::Mat& output : more)
    if (!output.empty()) std::ranges::copy(elements_of(output).bytes, std::back_inserter(all.bytes));
  return all;
}

cv::Mat matrix_of(std::span<const double> numbers, int depth, int rows) {
  std::vector<double> copy(numbers.begin(), numbers.end());
  cv::Mat matrix;
  cv::Mat(rows, static_cast<int>(copy.size()) / rows, CV_64F, copy.data()).convertTo(matrix, depth);
  return matrix;
}

const cv::Mat& gamma_lut() {
  static const cv::Mat table = matrix_of(gamma_table(), CV_8U);
  return table;
}

std::vector<cv::Mat> crops_of(const cv::Mat& picture, const cv::Mat& boxes) {
  std::vector<cv::Mat> crops;
  for (int i = 0; i < boxes.rows; ++i) {
    const auto* corners = boxes.ptr<cv::Point2f>(i);
    crops.push_back(picture(cv::Rect(cv::Point(corners[0]), cv::Point(corners[1]))));
  }
  return crops;
}

std::array<cv::Mat, 3> letterbox_planes(cv::Mat& tensor, cv::Size picture) {
  if (tensor.empty()) tensor = cv::Mat(3 * tensor_side, tensor_side, CV_32F, cv::Scalar(114.0 / 255));
  const double scale = static_cast<double>(tensor_side) / std::max(picture.width, picture.height);
  const cv::Size size(cvRound(picture.width * scale), cvRound(picture.height * scale));
  const cv::Rect first({(tensor_side - size.width) / 2, (tensor_side - size.height) / 2}, size);
  const cv::Point next(0, tensor_side);
  return {tensor(first), tensor(first + next), tensor(first + (2 * next))};
}

}  // namespace bench
