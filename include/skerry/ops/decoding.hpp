// The two ends of `detect`, for a decoder that is written as tensor ops between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skerry/ops/inference.hpp"

namespace SKERRY_API skerry {

struct RunDetectorOptions {
  /// Runs on each Nth frame only.
  int every = 1;
  /// Looks inside each of these, in place of the whole frame.
  std::optional<Value> regions;
};

/// As in `DetectOptions`.
struct BoxesOptions {
  /// Its labels name the classes. The default is the model that the candidates were computed from.
  Model model;
  double score = 0.25;
  /// Without it, there is no non-maximum suppression.
  std::optional<double> iou;
  std::string merge = "best";
  std::vector<int> classes;
  std::vector<std::string> labels;
  bool agnostic = false;
  int limit = 300;
  std::optional<bool> clip;
};

namespace detail {
Value to_boxes(const Value& candidates, const BoxesOptions& options);
}

// These are templates only so that a program's own function of the same name wins.

/// The model's outputs as a decoder gets them: with their batch axis, also for each region.
template <class = void>
Value run_detector(const Model& model, const ModelInputs& in, const RunDetectorOptions& options = {}) {
  std::vector<Argument> arguments = in.arguments();
  if (options.regions) arguments.emplace_back("regions", *options.regions);
  return step("skerry:run_detector", std::move(arguments), {{"model", model}, {"every", options.every}});
}

/// Regions in the frame's pixels, best first, from rows of x1, y1, x2, y2, score and class in the pixels of the model's
/// input, or from a record such as a decoder gives.
template <class = void>
Value to_boxes(Value candidates, const BoxesOptions& options = {}) {
  return detail::to_boxes(candidates, options);
}

}
