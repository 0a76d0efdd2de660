#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "core/engine.hpp"
#include "core/read_bytes.hpp"
#include "skerry/model.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {

using Numbers = std::vector<double>;

/// One of those that make_models.py writes. Without an extension, it is ONNX.
inline std::string model_path(const std::string& name) {
  return MODELS "/" + name + (name.find('.') == std::string::npos ? ".onnx" : "");
}

inline std::vector<std::string> engines_built() {
  if (HAS_ONNXRUNTIME) return {"openvino", "onnxruntime"};
  return {"openvino"};
}

inline Tensor row(const Numbers& numbers) {
  return Tensor::of(DType::f32, {1, static_cast<std::int64_t>(numbers.size())}, numbers);
}

/// A pipeline that feeds its one input to the model. The reference backend makes no machine code, so it starts at once.
inline Pipeline pipeline_of(const Model& model) {
  const Value in = input("in");
  return compile({{in}, {infer(model, in)}}, {.backends = {"opencv"}});
}

inline Tensor run_once(const Model& model, const Data& in) { return pipeline_of(model)({in}).outputs().at(0).tensor(); }

/// The first output of each of five requests, which all exist at once.
inline std::vector<Tensor> run_on_each_request(const Model& model, const Tensor& in) {
  constexpr int count = 5;
  const auto network = model->network->compile({.inputs = {in.shape()}, .streams = count});
  std::vector<std::unique_ptr<Request>> requests;
  std::vector<Tensor> outputs;
  while (requests.size() < count) {
    Request& request = *requests.emplace_back(network->make_request());
    request.bind({&in, 1});
    request.run();
    outputs.push_back(request.outputs().at(0));
  }
  return outputs;
}

/// Its parameter is an engine's name.
class OnEachEngine : public testing::TestWithParam<std::string> {
 protected:
  static Model load(const std::string& name, ModelOptions options = {}) {
    options.engine = GetParam();
    return load_model(model_path(name), options);
  }
};

inline std::string engine_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace skerry::test
