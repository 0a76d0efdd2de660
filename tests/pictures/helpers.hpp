#pragma once

#include <gmock/gmock.h>

#include "skerry/model.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"

namespace skerry::test {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

/// What `build` makes of these two inputs.
inline Data run_on(const Data& first, const Data& second, const std::function<Value(Value, Value)>& build,
                   std::vector<std::string> backends = {"opencv"}) {
  const Value a = input("a");
  const Value b = input("b");
  return compile({{a, b}, {build(a, b)}}, {.backends = std::move(backends)})({first, second}).outputs()[0];
}

inline Data run_on(const Data& only, const std::function<Value(Value)>& build) {
  return run_on(only, only, [&](Value in, Value) { return build(in); });
}

inline std::string error_on(const Data& only, const std::function<Value(Value)>& build) {
  return error_of([&] { run_on(only, build); });
}

/// One number fills the picture.
inline Image picture(Size size, const std::vector<double>& numbers, DType dtype = DType::u8,
                     Color color = Color::gray) {
  const Image image(PixelFormat::of(color, dtype), size);
  Tensor::of(dtype, image.tensor().shape(), numbers).copy_to(image.tensor());
  return image;
}

inline std::vector<double> numbers_in(const Data& data) {
  return data.kind() == Kind::image ? data.image().tensor().numbers() : data.tensor().numbers();
}

inline void expect_near(const Box& box, const Box& wanted, float bound = 1e-3F) {
  EXPECT_THAT((std::array{box.x1, box.y1, box.x2, box.y2}),
              testing::Pointwise(testing::FloatNear(bound), {wanted.x1, wanted.y1, wanted.x2, wanted.y2}));
}

/// A model of one picture, which always gives `output`.
inline Model model_giving(const Tensor& output, const Shape& shape, Params preprocessing) {
  return stub_model({.inputs = {{"x", Type::tensor(DType::f32, shape)}},
                     .outputs = {{"y", output.type()}},
                     .compute = [output](std::span<const Tensor>) { return std::vector{output}; }},
                    {.input = preprocessing.set("color", "rgb")});
}

}
