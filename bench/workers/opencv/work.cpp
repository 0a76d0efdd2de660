#include "../settings.hpp"
#include "cases.hpp"

namespace bench {
namespace {

cv::Mat as_mat(const Picture& picture) {
  const int depth = picture.dtype == "f32" ? CV_32F : CV_8U;
  const bool planar = picture.color == "i420" || picture.color == "nv12";
  const int channels = planar || picture.color == "gray" || picture.color == "boxes" ? 1 : 3;
  return {planar ? picture.height * 3 / 2 : picture.height, picture.width, CV_MAKETYPE(depth, channels),
          picture.data.get()};
}

}

Work::Work(const Job& job) {
  const std::array inputs{&a, &b, &c};
  for (std::size_t i = 0; i < job.inputs.size(); ++i) *inputs.at(i) = as_mat(job.inputs[i]);
}

Elements Work::elements() const {
  static const std::map<int, std::string> names{
      {CV_8U, "u8"}, {CV_16S, "i16"}, {CV_32S, "i32"}, {CV_32F, "f32"}, {CV_64F, "f64"}};
  Elements all{names.at(out.depth())};
  cv::Mat scaled;
  out.convertTo(scaled, -1, gain);
  for (const cv::Mat& output : {scaled, more[0].clone(), more[1].clone()}) {
    if (output.empty()) continue;
    const auto* first = reinterpret_cast<const std::byte*>(output.data);
    all.bytes.insert(all.bytes.end(), first, first + (output.total() * output.elemSize()));
  }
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
