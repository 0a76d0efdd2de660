// Notices detections that cannot be right, and names the likely cure.
#pragma once

#include <optional>
#include <string>

#include "skerry/params.hpp"
#include "skerry/region.hpp"

namespace skerry {

/// Is shown each of one frame's candidates that passes the threshold.
class BoxAdvice {
 public:
  /// `frame` is where the frame lies in the model's input, in the input's pixels. Without it, boxes are not judged.
  BoxAdvice(Size input, const std::optional<Box>& frame) : input_(input), frame_(frame) {}

  void add(const Box& box, float score, float class_id);
  /// Empty if all is plausible. `params` are those of `select_boxes`. A close-up may well fill a frame, so that counts
  /// only for a model's `first` detections.
  std::string text(const Params& params, bool first) const;

 private:
  Size input_;
  std::optional<Box> frame_;
  std::optional<float> odd_score_;
  std::optional<float> odd_class_;
  int boxes_ = 0;
  int specks_ = 0;
  int giants_ = 0;
  int filling_ = 0;
};

}
