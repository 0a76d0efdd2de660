// The kernels of CLAHE, the adaptive threshold, the distance transform and template matching.

#include <algorithm>
#include <limits>
#include <map>

#include "backends/opencv/table.hpp"
#include "core/fail.hpp"

namespace skerry::opencv {
namespace {

using Mats = std::span<const cv::Mat>;

void clahe(const Operation& operation, Mats in, cv::Mat& out) {
  const Size tiles = operation.params.size("tiles");
  const auto equaliser = cv::createCLAHE(operation.params.number("clip_limit"), {tiles.width, tiles.height});
  if (in[0].channels() == 1) return equaliser->apply(in[0], out);
  const bool rgb = operation.output.format().color == Color::rgb;
  cv::Mat lab;
  cv::Mat lightness;
  cv::cvtColor(in[0], lab, rgb ? cv::COLOR_RGB2Lab : cv::COLOR_BGR2Lab);
  cv::extractChannel(lab, lightness, 0);
  equaliser->apply(lightness, lightness);
  cv::insertChannel(lightness, lab, 0);
  cv::cvtColor(lab, out, rgb ? cv::COLOR_Lab2RGB : cv::COLOR_Lab2BGR);
}

void adaptive_threshold(const Operation& operation, Mats in, cv::Mat& out) {
  const Params& params = operation.params;
  cv::adaptiveThreshold(in[0], out, 255,
                        params.text("method") == "mean" ? cv::ADAPTIVE_THRESH_MEAN_C : cv::ADAPTIVE_THRESH_GAUSSIAN_C,
                        params.text("type") == "binary" ? cv::THRESH_BINARY : cv::THRESH_BINARY_INV,
                        params.integer("size"), params.number("offset"));
}

void distance_transform(const Operation& operation, Mats in, cv::Mat& out) {
  // OpenCV gives some large number, which differs by metric and release.
  if (std::cmp_equal(cv::countNonZero(in[0]), in[0].total())) {
    out = std::numeric_limits<double>::infinity();
    return;
  }
  const std::string& metric = operation.params.text("metric");
  if (metric == "l2") return cv::distanceTransform(in[0], out, cv::DIST_L2, cv::DIST_MASK_PRECISE);
  cv::distanceTransform(in[0], out, metric == "l1" ? cv::DIST_L1 : cv::DIST_C, cv::DIST_MASK_3);
}

void match(const cv::Mat& image, const cv::Mat& pattern, cv::Mat& scores, int method) {
  // Through the Fourier transform, one such pixel would spoil the scores far from it.
  if (image.depth() == CV_32F && !(cv::checkRange(image) && cv::checkRange(pattern)))
    fail("the picture or the template has pixels that are NaN or infinite; replace them first");
  cv::matchTemplate(image, pattern, scores, method);
}

void match_template(const Operation& operation, Mats in, cv::Mat& out) {
  static const std::map<std::string, int> methods{{"ccoeff_normed", cv::TM_CCOEFF_NORMED}, {"ccoeff", cv::TM_CCOEFF},
                                                  {"ccorr_normed", cv::TM_CCORR_NORMED},   {"ccorr", cv::TM_CCORR},
                                                  {"sqdiff_normed", cv::TM_SQDIFF_NORMED}, {"sqdiff", cv::TM_SQDIFF}};
  match(in[0], in[1], out, methods.at(operation.params.text("method")));
}

void find_template(const Operation& operation, Call& call) {
  const cv::Mat pattern = as_mat(call.inputs[1].image());
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(pattern, mean, deviation);
  if (deviation.dot(deviation) < std::numeric_limits<double>::epsilon())
    fail("the template is of one colour, so it fits everywhere alike; include an edge, or use in_range");
  cv::Mat1f scores;
  match(as_mat(call.inputs[0].image()), pattern, scores, cv::TM_CCOEFF_NORMED);

  cv::Mat peaks;
  cv::dilate(scores, peaks, {});
  std::vector<cv::Point> places;
  cv::findNonZero((scores >= peaks) & (scores >= operation.params.number("score")), places);
  std::ranges::sort(places, {}, [&](cv::Point at) { return std::tuple(-scores(at), at.y, at.x); });

  const cv::Point reach(pattern.cols / 2, pattern.rows / 2);
  const std::size_t limit = operation.params.integer("limit");
  cv::Mat1b taken(scores.size(), 0);
  List matches;
  for (const cv::Point at : places) {
    if (taken(at) || matches.size() == limit) continue;
    taken(cv::Rect(at - reach, at + reach + cv::Point(1, 1)) & cv::Rect({}, scores.size())) = 1;
    const cv::Rect2f box = cv::Rect(at, pattern.size());
    matches.emplace_back(Region{.map = Transform::onto({box.x, box.y, box.br().x, box.br().y}), .score = scores(at)});
  }
  call.outputs[0] = std::move(matches);
}

const bool added = add_mat_kernel("clahe", clahe) && add_mat_kernel("adaptive_threshold", adaptive_threshold) &&
                   add_mat_kernel("distance_transform", distance_transform) &&
                   add_mat_kernel("match_template", match_template) && add_kernel({"find_template", find_template});

}
}
