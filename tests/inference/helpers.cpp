#include "helpers.hpp"

#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {

Model model_giving(Size input, const Record& outputs, ModelOptions options) {
  StubModel stub{.inputs = {{"image", floats({1, 3, input.height, input.width})}}};
  std::vector<Tensor> tensors;
  for (const auto& [name, data] : outputs) {
    stub.outputs.push_back({name, data.type()});
    tensors.push_back(data.tensor());
  }
  stub.compute = [tensors](std::span<const Tensor>) { return tensors; };
  return stub_model(std::move(stub), std::move(options));
}

Model echo_model(const std::vector<ModelPort>& inputs, ModelOptions options) {
  StubModel stub{.inputs = inputs, .outputs = inputs};
  for (ModelPort& output : stub.outputs) {
    output.name += "_out";
    for (std::string& alias : output.aliases) alias += "_out";
  }
  stub.compute = [](std::span<const Tensor> given) { return std::vector(given.begin(), given.end()); };
  return stub_model(std::move(stub), std::move(options));
}

Image coordinates(Size size) {
  Image image({}, size);
  for (int y = 0; y < size.height; ++y)
    for (int x = 0; x < size.width; ++x) std::ranges::copy(std::array{x, y, 7}, image.row(y) + (3 * x));
  return image;
}

Data run_on(const Data& frame, const std::function<Value(const Value& frame)>& build) {
  const Value in = input("frame");
  return compile({{in}, {build(in)}}, {.backends = {"opencv"}})({frame}).outputs()[0];
}

std::vector<Region> detected(Size input, const Record& outputs, const DetectOptions& options, Size frame) {
  const Model model = model_giving(input, outputs);
  return run_on(coordinates(frame.known() ? frame : input), [&](Value in) { return detect(model, in, options); })
      .regions();
}

std::vector<float> numbers_of(const Box& box) { return {box.x1, box.y1, box.x2, box.y2}; }

std::vector<float> numbers_of(const std::vector<Point>& points) {
  std::vector<float> numbers;
  for (const Point point : points) numbers.insert(numbers.end(), {point.x, point.y});
  return numbers;
}

}
