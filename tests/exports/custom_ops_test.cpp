#include "core/engine.hpp"
#include "core/read_bytes.hpp"
#include "exports.hpp"

namespace skerry::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The floats of a file, cut into the shapes of these ports.
std::vector<Tensor> tensors_in(const std::string& name, const std::vector<ModelPort>& ports) {
  const std::string bytes = read_bytes(made(name));
  std::vector<Tensor> tensors;
  std::size_t offset = 0;
  for (const ModelPort& port : ports) {
    const Tensor& tensor = tensors.emplace_back(DType::f32, port.type.shape());
    offset += bytes.copy(reinterpret_cast<char*>(tensor.data()), tensor.bytes(), offset);
  }
  EXPECT_EQ(offset, bytes.size());
  return tensors;
}

class CustomOp : public testing::TestWithParam<std::string> {};

TEST_P(CustomOp, GivesWhatPlainLoopsGiveAlsoOnceExported) {
  const ScratchFolder folder;
  const Model source = load_model(made(GetParam() + ".tflite"));
  export_model(source, folder / "compiled");
  const std::vector<Tensor> inputs = tensors_in(GetParam() + ".in", source->info.inputs);
  const std::vector<Tensor> expected = tensors_in(GetParam() + ".out", source->info.outputs);
  NetworkUse use;
  for (const Tensor& input : inputs) use.inputs.push_back(input.shape());

  for (const Model& model : {source, load_model(folder / "compiled")}) {
    const auto network = model->network->compile(use);
    const auto request = network->make_request();
    request->bind(inputs);
    request->run();
    const std::vector<Tensor> outputs = request->outputs();
    for (std::size_t i = 0; i < outputs.size(); ++i) EXPECT_LT(max_difference(outputs[i], expected[i]), 1e-4) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, CustomOp,
                         testing::Values("deconvolution_same", "deconvolution_valid", "max_pool", "max_unpool",
                                         "to_matrix", "transform_tensor", "transform_landmarks", "fast_nms",
                                         "fast_nms_few", "fast_nms_none", "fast_nms_two_classes", "regular_nms",
                                         "regular_nms_few"),
                         [](const auto& info) { return info.param; });

TEST(CustomOps, AreNamedWhenTheyCannotBeRead) {
  const auto error = [](const std::string& name) { return error_of([&] { load_model(made(name + ".tflite")); }); };
  EXPECT_THAT(error("unknown_custom"), AllOf(HasSubstr("custom op 'MyOwnOp'"), Not(HasSubstr("again"))));
  EXPECT_THAT(error("unknown_builtin"), AllOf(HasSubstr("BUCKETIZE"), Not(HasSubstr("again"))));
  EXPECT_THAT(error("first_version"), HasSubstr("version 1 of the custom op 'Landmarks2TransformMatrix'"));
  EXPECT_THAT(error("index_beyond"), HasSubstr("'subset_idxs' has 9, not 0 to 8"));
  EXPECT_THAT(error("short_options"), AllOf(HasSubstr("MaxPoolingWithArgmax2D"), HasSubstr("cut short")));
  EXPECT_THAT(error("damaged_options"), AllOf(HasSubstr("TransformTensorBilinear"), HasSubstr("damaged")));
}

TEST(TfliteFiles, AreRefusedIfTheyLackAnyOfTheirWeights) {
  const std::string whole = read_bytes(made("pose_litert.tflite"));
  const auto error = [](const std::string& bytes) {
    return error_of([&] { load_model(ModelBytes{std::as_bytes(std::span(bytes))}); });
  };
  for (const std::size_t length : {8, 40, 300, 5000}) EXPECT_THAT(error(whole.substr(0, length)), HasSubstr("damaged"));
  // Only the archive is lost.
  EXPECT_EQ(error(whole.substr(0, whole.size() - 30)), "no error");
}

}  // namespace
}  // namespace skerry::test
