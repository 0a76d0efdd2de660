// The models give 0.5, 1 and -1 times the mean of their input, in levels of 1/120. The input's levels are 1/255.
#include "exports.hpp"

namespace skerry::test {
namespace {

using namespace testing;

const Image picture = gray_picture({8, 8}, 51);

std::vector<double> inferred(const Model& model, const InferOptions& options = {}) {
  return result_of([&](Value frame) { return infer(model, frame, options); }, picture).tensor().numbers();
}

auto is_real_output_for(double mean) { return Pointwise(DoubleNear(0.005), std::vector{mean / 2, mean, -mean}); }

TEST(Quantized, InputsGetRawLevelsUnlessTheyAreGivenRealValues) {
  const auto real = [](const char* name, const Params& input) {
    return inferred(load_model(made(name), {.input = input}), {.dequantize = true});
  };
  const Params halved{{"color", "rgb"}, {"scale", 0.5 / 255}, {"mean", -0.1}, {"std", 0.5}, {"quantize", true}};
  for (const char* name : {"int8.tflite", "uint8.tflite"}) {
    EXPECT_THAT(real(name, {{"preset", "ultralytics"}}), is_real_output_for(0.2));
    EXPECT_THAT(real(name, halved), is_real_output_for(0.4));
  }
  EXPECT_THAT(real("uint8.tflite", {{"color", "rgb"}}), is_real_output_for(0.2));
  EXPECT_THAT(real("int8.tflite", {{"color", "rgb"}}), is_real_output_for((51 + 128) / 255.0));
  EXPECT_THAT(real("int8.tflite", {{"preset", "ultralytics"}, {"scale", 1}, {"mean", 128}}), is_real_output_for(0.2));
  EXPECT_THAT(real("uint8.tflite", {{"preset", "ultralytics"}, {"quantize", false}}), is_real_output_for(0));
}

TEST(Quantized, OutputsAreLevelsUnlessRealValuesAreAskedFor) {
  const Model model = load_model(made("uint8.tflite"), {.input = {{"color", "rgb"}}});
  EXPECT_THAT(inferred(model), ElementsAre(125 + 12, 125 + 24, 125 - 24));
  const Value boxes = constant(Tensor::of(DType::f32, {2, 4}, {0, 0, 4, 4, 2, 2, 8, 8}));
  const Data each =
      result_of([&](Value frame) { return infer_each(model, frame, {.dequantize = true, .regions = boxes}); }, picture);
  EXPECT_EQ(each.list().at(1).tensor().shape(), Shape{3});
  EXPECT_THAT(each.list().at(1).tensor().numbers(), is_real_output_for(0.2));

  const auto best = [&](const ClassifyOptions& options) {
    return result_of([&](Value frame) { return classify(model, frame, options); }, picture).classes().at(0).score;
  };
  EXPECT_EQ(best({}), 125 + 24);
  EXPECT_NEAR(best({.dequantize = true}), 0.2, 0.005);
  EXPECT_NEAR(best({.softmax = true}), 0.388, 0.005);
}

TEST(Quantized, ScalesGoWhereTheModelGoes) {
  const ScratchFolder folder;
  const Model model = load_model(made("int8.tflite"), {.input = {{"color", "rgb"}, {"std", 255}, {"quantize", true}}});
  export_model(model, folder / "compiled");
  for (const Model& copy : {stored_and_read(model), load_model(folder / "compiled")})
    EXPECT_THAT(inferred(copy, {.dequantize = true}), is_real_output_for(0.2));
}

TEST(Quantized, KeysChangeNothingInAModelOfFloats) {
  const Model model = load_model(made("batch_of_one.onnx"), {.input = {{"color", "rgb"}, {"quantize", true}}});
  EXPECT_THAT(inferred(model, {.dequantize = true}), Each(51));
}

}  // namespace
}  // namespace skerry::test
