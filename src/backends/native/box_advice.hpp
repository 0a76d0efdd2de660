// Notices detections that cannot be right, and names the likely cure.
#pragma once

#include <optional>
#include <string>

#include "ops/best_score.hpp"
#include "skerry/params.hpp"
#include "skerry/region.hpp"

namespace skerry {

/// Is shown each of one frame's candidates that passes the threshold.
class BoxAdvice {
 public:
  /// `frame` is where the frame lies in the model's input, in the input's pixels. Without it, boxes are not judged.
  BoxAdvice(Size input, const std::optional<Box>& frame) : input_(input), frame_(frame) {}

  void add(const Box& box, float score, float class_id);
  /// Empty if all is plausible. `params` are those of `select_boxes`. Boxes are judged with those of the
  /// run's earlier frames, so call it once.
  std::string text(const Params& params) const;

 private:
  BoxDoubt doubt(const Params& params) const;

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
