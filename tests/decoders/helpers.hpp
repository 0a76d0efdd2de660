#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <vector>

#include "skerry/graph.hpp"
#include "skerry/model.hpp"
#include "support/support.hpp"

namespace skerry::test {

inline Tensor floats(const Shape& shape, const std::vector<double>& numbers) {
  return Tensor::of(DType::f32, shape, numbers);
}

/// 1 x rows x columns of `rest`, but for the starts of the given rows.
Tensor sparse(std::int64_t rows, std::int64_t columns, const std::map<int, std::vector<double>>& given,
              double rest = 0);

/// Takes a picture of 64x64, and always gives these outputs. Its labels are "cat", "dog" and "hen".
Model model_giving(const Record& outputs, const Params& input = {{"color", "rgb"}});

struct Outcome {
  Data output;
  /// All that the steps advised.
  std::string notes;

  /// x1, y1, x2, y2, score and class of each region.
  std::vector<float> rows() const;
};

/// What `build` makes of one frame.
Outcome run_on(Size frame, const std::function<Value(const Value& frame)>& build);
/// What `detect` makes of these outputs, in a frame of 128x64.
Outcome detected(const Record& outputs, const std::string& decoder, Params params = {});

inline auto near(const std::vector<float>& numbers) { return testing::Pointwise(testing::FloatNear(1e-3F), numbers); }

}
