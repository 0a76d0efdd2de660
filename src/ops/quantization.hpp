// A quantised model takes and gives integer levels, which stand for (level - zero_point) * scale.
#pragma once

#include <optional>

#include "skerry/graph.hpp"
#include "skerry/model.hpp"

namespace skerry {

struct Quantization {
  /// Nothing if the model stores no scale for this input or output.
  static std::optional<Quantization> of(const ModelData& model, const ModelPort& port);

  /// Changes parameters of `to_tensor` that give real values, so that they give their levels.
  void quantize(Params& preprocessing) const;

  double scale = 1;
  double zero_point = 0;
};

/// What `run_model` gave, with each output that has a stored scale as `f32` real values.
Value dequantized(const ModelData& model, const Value& run);

}
