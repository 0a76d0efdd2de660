// Reads a step's parameters in OpenCV's terms.

#include <opencv2/imgproc.hpp>

#include "interpreter.hpp"

namespace bench {
namespace {

int flag(const std::string& name, const std::map<std::string, int>& flags) {
  if (!flags.contains(name)) throw std::runtime_error("OpenCV has no twin for '" + name + "'");
  return flags.at(name);
}

}

cv::Scalar scalar_of(const Json& numbers) {
  const std::vector<double> each = numbers_in(numbers);
  if (each.size() == 1) return cv::Scalar::all(each[0]);
  cv::Scalar scalar;
  std::copy_n(each.begin(), std::min<std::size_t>(each.size(), 4), scalar.val);
  return scalar;
}

cv::Mat matrix_of(const Json& numbers, int depth) {
  return matrix_of(numbers_in(numbers), depth, numbers.at(0).is_array() ? static_cast<int>(numbers.size()) : 1);
}

cv::Scalar Settings::scalar(const char* key, double fallback) const {
  return scalar_of(step.params.value(key, Json(fallback)));
}

cv::Size Settings::size(cv::Size fallback) const {
  if (!step.params.contains("size")) return fallback;
  const cv::Scalar sides = scalar("size", 0);
  return {cvRound(sides[0]), cvRound(sides[1])};
}

int Settings::depth() const { return step.params.contains("dtype") ? depth_of(text("dtype", "")) : picture.depth(); }

int Settings::border(const char* fallback) const {
  return flag(text("border", fallback), {{"constant", cv::BORDER_CONSTANT},
                                         {"replicate", cv::BORDER_REPLICATE},
                                         {"reflect", cv::BORDER_REFLECT},
                                         {"reflect_101", cv::BORDER_REFLECT_101},
                                         {"wrap", cv::BORDER_WRAP}});
}

int Settings::interpolation() const {
  return flag(text("interpolation", "linear"), {{"nearest", cv::INTER_NEAREST},
                                                {"linear", cv::INTER_LINEAR},
                                                {"cubic", cv::INTER_CUBIC},
                                                {"area", cv::INTER_AREA}});
}

int Settings::relation() const {
  return flag(text("relation", ""), {{"eq", cv::CMP_EQ},
                                     {"ne", cv::CMP_NE},
                                     {"lt", cv::CMP_LT},
                                     {"le", cv::CMP_LE},
                                     {"gt", cv::CMP_GT},
                                     {"ge", cv::CMP_GE}});
}

int Settings::threshold_type() const {
  const int otsu = step.params.value("otsu", false) ? cv::THRESH_OTSU : 0;
  return otsu | flag(text("type", "binary"), {{"binary", cv::THRESH_BINARY},
                                              {"binary_inv", cv::THRESH_BINARY_INV},
                                              {"trunc", cv::THRESH_TRUNC},
                                              {"to_zero", cv::THRESH_TOZERO},
                                              {"to_zero_inv", cv::THRESH_TOZERO_INV}});
}

cv::Size Settings::resized() const {
  const cv::Scalar scale = scalar("scale", 1);
  return size({cvRound(picture.cols * scale[0]), cvRound(picture.rows * scale[1])});
}

cv::Mat Settings::kernel(const char* key) const { return matrix_of(step.params.at(key), CV_32F); }

cv::Mat Settings::structuring_element() const {
  const int shape = flag(text("shape", "rect"),
                         {{"rect", cv::MORPH_RECT}, {"cross", cv::MORPH_CROSS}, {"ellipse", cv::MORPH_ELLIPSE}});
  return cv::getStructuringElement(shape, size({3, 3}));
}

}  // namespace bench
