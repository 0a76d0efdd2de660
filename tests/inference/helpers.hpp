#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <vector>

#include "skerry/model.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/ops/regions.hpp"
#include "support/support.hpp"

namespace skerry::test {

inline const ModelOptions bgr{.input = {{"color", "bgr"}}};

inline Type floats(const Shape& shape) { return Type::tensor(DType::f32, shape); }
inline Tensor floats(const Shape& shape, const std::vector<double>& numbers) {
  return Tensor::of(DType::f32, shape, numbers);
}
inline Value regions_of(const std::vector<double>& boxes) {
  return to_regions(constant(floats({std::ssize(boxes) / 4, 4}, boxes)));
}

/// Takes a picture of this size, and always gives these outputs.
Model model_giving(Size input, const Record& outputs, ModelOptions options = bgr);
/// Gives each input back, under the input's name with "_out" after it.
Model echo_model(const std::vector<ModelPort>& inputs, ModelOptions options = bgr);

/// A BGR picture whose pixels hold their own column, their row, and 7.
Image coordinates(Size size);

/// What `build` makes of one frame.
Data run_on(const Data& frame, const std::function<Value(const Value& frame)>& build);

/// The regions that a detector of these outputs finds in a frame, which is of its input's size unless one is given.
std::vector<Region> detected(Size input, const Record& outputs, const DetectOptions& options, Size frame = {});

std::vector<float> numbers_of(const Box& box);
std::vector<float> numbers_of(const std::vector<Point>& points);

inline auto near(const std::vector<float>& numbers, float bound = 1e-3F) {
  return testing::Pointwise(testing::FloatNear(bound), numbers);
}

inline auto is_found(const Box& box, float score, int class_id = 0) {
  return testing::AllOf(testing::ResultOf([](const Region& r) { return numbers_of(r.box()); }, near(numbers_of(box))),
                        testing::Field(&Region::score, testing::Optional(testing::FloatNear(score, 1e-4F))),
                        testing::Field(&Region::class_id, testing::Optional(class_id)));
}

}
