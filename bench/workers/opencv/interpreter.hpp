#pragma once

// Runs a chain that is data with OpenCV's calls.

#include <opencv2/core.hpp>

#include "../chain.hpp"
#include "cases.hpp"

namespace bench {

/// A step's operands and parameters in OpenCV's terms, with Skerry's defaults. All is read before the clock starts.
struct Settings {
  std::string text(const char* key, const char* fallback) const { return step.params.value(key, fallback); }
  double number(const char* key, double fallback) const { return step.params.value(key, fallback); }
  int integer(const char* key, int fallback) const { return step.params.value(key, fallback); }
  /// A missing key or one number stands for all channels.
  cv::Scalar scalar(const char* key, double fallback) const;
  cv::Size size(cv::Size fallback) const;
  /// Without a `dtype`, that of the picture.
  int depth() const;
  int border(const char* fallback = "reflect_101") const;
  int interpolation() const;
  int relation() const;
  int threshold_type() const;
  cv::Size resized() const;
  cv::Rect cropped() const { return {{integer("x", 0), integer("y", 0)}, size({})}; }
  cv::Mat kernel(const char* key) const;
  cv::Mat structuring_element() const;

  const Step& step;
  /// The first operand, and the step's colour space.
  const cv::Mat& picture;
  const std::string& color;
};

/// One number for all channels, or one for each.
cv::Scalar scalar_of(const Json& numbers);
cv::Mat matrix_of(const Json& numbers, int depth);

/// The operands that are pictures, and the results: one, or the channels of `split`.
using Mats = std::vector<cv::Mat>;
using Call = std::function<void(const Mats& in, Mats& out)>;

/// Throws if the op has no twin.
Call call_for(const Settings& settings);

/// A step that has run once, so that its results exist.
struct Instruction {
  Settings settings() const { return {step, in.at(0), color}; }

  Step step;
  /// Of its first operand that has colour, or else "gray".
  std::string color;
  /// The names of `in` and `out`.
  std::vector<std::string> reads, writes;
  Mats in, out;
  Call call;
};

/// Runs the job's chain once, with a buffer for each result.
std::vector<Instruction> trace(const Job& job);

}
