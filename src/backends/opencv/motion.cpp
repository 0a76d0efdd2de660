// Ops that remember earlier frames. Both start again when the size or the format of their source changes.
#include <opencv2/video.hpp>
#include <utility>

#include "backends/opencv/table.hpp"

namespace skerry::opencv {
namespace {

template <class State>
State& state_for(Call& call) {
  using Held = std::pair<Type, State>;
  const Type type = call.inputs[0].image().type();
  auto* held = std::any_cast<Held>(&call.state);
  if (!held || held->first != type) held = &call.state.emplace<Held>(type, State());
  return held->second;
}

cv::Ptr<cv::BackgroundSubtractor> make_subtractor(const Params& params) {
  const bool knn = params.text("method") == "knn";
  const double threshold = params.has("threshold") ? params.number("threshold") : knn ? 400 : 16;
  if (knn) return cv::createBackgroundSubtractorKNN(params.integer("history"), threshold, params.flag("shadows"));
  return cv::createBackgroundSubtractorMOG2(params.integer("history"), threshold, params.flag("shadows"));
}

struct Background {
  cv::Ptr<cv::BackgroundSubtractor> subtractor;
  /// `knn` draws from the generator of whichever thread runs it. This one stands in, so that each source repeats.
  cv::RNG random;
};

void subtract_background(const Operation& operation, Call& call) {
  auto& background = state_for<Background>(call);
  if (!background.subtractor) background.subtractor = make_subtractor(operation.params);
  cv::Mat mask = as_mat(call.outputs[0].image());
  const cv::RNG of_thread = std::exchange(cv::theRNG(), background.random);
  background.subtractor->apply(as_mat(call.inputs[0].image()), mask);
  background.random = std::exchange(cv::theRNG(), of_thread);
}

struct PreviousFrame {
  std::vector<cv::Mat> pyramid;
  /// As OpenCV counts: from the centre of the first pixel.
  std::vector<cv::Point2f> points;
};

void optical_flow(const Operation& operation, Call& call) {
  const cv::Size window(operation.params.integer("size"), operation.params.integer("size"));
  const int levels = operation.params.integer("levels");
  const cv::Mat picture = as_mat(call.inputs[0].image());
  PreviousFrame current;
  // A copy, since the frame's memory is the caller's again after this call.
  cv::buildOpticalFlowPyramid(picture, current.pyramid, window, levels, true, cv::BORDER_REFLECT_101,
                              cv::BORDER_CONSTANT, false);
  const std::vector<double> numbers = call.inputs[1].tensor().numbers();
  for (std::size_t k = 0; k < numbers.size(); k += 2)
    if (cv::Rect2d(0, 0, picture.cols, picture.rows).contains({numbers[k], numbers[k + 1]}))
      current.points.emplace_back(numbers[k] - 0.5, numbers[k + 1] - 0.5);

  auto& previous = state_for<PreviousFrame>(call);
  std::vector<cv::Point2f> moved;
  std::vector<uchar> found;
  if (!previous.points.empty())
    cv::calcOpticalFlowPyrLK(previous.pyramid, current.pyramid, previous.points, moved, found, cv::noArray(), window,
                             levels);
  std::vector<double> rows;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const cv::Point2f& from = previous.points[i];
    if (found[i]) rows.insert(rows.end(), {from.x + 0.5, from.y + 0.5, moved[i].x + 0.5, moved[i].y + 0.5});
  }
  call.outputs[0] = Tensor::of(DType::f32, {std::ssize(rows) / 4, 4}, rows);
  previous = std::move(current);
}

const bool added =
    add_kernel({"subtract_background", subtract_background}) && add_kernel({"optical_flow", optical_flow});

}
}
