// The DETRs, by their recipes and from their files alone, on made-up models that check what they are fed.
#include <cmath>

#include "helpers.hpp"
#include "io/pipeline_file/read.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {
namespace {

/// It finds a box of the class 1, whose logit is the first number of its input.
std::vector<Tensor> raw_outputs(std::span<const Tensor> inputs) {
  return {sparse(20, 3, {{4, {-9, inputs[0].numbers()[0]}}}, -9), sparse(20, 4, {{4, {0.5, 0.5, 0.5, 0.25}}})};
}

/// The same box, decoded and scaled by the second input.
std::vector<Tensor> deployed_outputs(std::span<const Tensor> inputs) {
  const std::vector<double> size = inputs[1].numbers();
  return {Tensor::of(DType::i64, {1, 1}, {1}),
          floats({1, 1, 4}, {0.25 * size[0], 0.375 * size[1], 0.75 * size[0], 0.625 * size[1]}),
          floats({1, 1}, {1 / (1 + std::exp(-inputs[0].numbers()[0]))})};
}

Model made_up(const std::string& path, ModelOptions options) {
  const auto port = [](const char* name, const Shape& shape, DType dtype = DType::f32) {
    return ModelPort{name, Type::tensor(dtype, shape)};
  };
  const ModelPort images = port("images", {1, 3, 32, 32});
  if (path.ends_with("deployed"))
    return stub_model(
        {.inputs = {images, port("orig_target_sizes", {1, 2}, DType::i64)},
         .outputs = {port("labels", {1, 1}, DType::i64), port("boxes", {1, 1, 4}), port("scores", {1, 1})},
         .compute = deployed_outputs},
        std::move(options));
  const bool roboflow = path.ends_with("roboflow");
  return stub_model({.inputs = {images},
                     .outputs = {port(roboflow ? "labels" : "logits", {1, 20, 3}),
                                 port(roboflow ? "dets" : "pred_boxes", {1, 20, 4})},
                     .compute = raw_outputs},
                    std::move(options));
}

/// What a graph finds in a red frame of 200x80.
std::vector<float> found_in_red(const Graph& graph) {
  Image frame({}, {200, 80});
  for (int y = 0; y < frame.height(); ++y)
    for (int i = 0; i < 3 * frame.width(); ++i) frame.row(y)[i] = i % 3 == 2 ? 255 : 0;
  return Outcome{compile(graph, {.backends = {"opencv"}})({frame}).outputs()[0]}.rows();
}

std::vector<float> found_by_detect(const Model& model, Params params = {}) {
  const Value frame = input("frame");
  return found_in_red({{frame}, {step("detect", {frame}, params.set("model", model))}});
}

std::vector<float> found_by(const std::string& recipe, const std::string& function) {
  const ScratchFolder folder;
  const std::string path =
      folder.write("p.yaml", "{skerry: 1, import: [" + recipe + "], inputs: [frame], models: {" + recipe +
                                 "_model: {path: " + function + "}}, steps: {found: {op: " + function +
                                 ", in: frame}}, outputs: [found]}");
  return found_in_red(pipeline_file::read(path, {}, {made_up, read_labels}).graph);
}

TEST(Recipes, RtDetrAndDFineTakeRgbFromZeroToOne) {
  for (const std::string recipe : {"rt_detr", "d_fine"})
    for (const std::string& function : {recipe, recipe + "_deployed"})
      EXPECT_THAT(found_by(recipe, function), near({50, 30, 150, 50, 0.7311, 1})) << function;
}

// The sigmoid of (1 - 0.485) / 0.229.
TEST(Recipes, RfDetrNormalisesAsImageNetDoes) {
  EXPECT_THAT(found_by("rf_detr", "rf_detr"), near({50, 30, 150, 50, 0.9046, 1}));
}

TEST(PathAlone, TheMakersExportsAreKnownByTheirNames) {
  EXPECT_THAT(found_by_detect(made_up("deployed", {})), near({50, 30, 150, 50, 0.7311, 1}));
  EXPECT_THAT(found_by_detect(made_up("roboflow", {})), near({50, 30, 150, 50, 0.9046, 1}));
  EXPECT_THAT(error_of([] { found_by_detect(made_up("hub", {})); }), testing::HasSubstr("which DETR it is"));
}

TEST(PathAlone, TheUsersKeysGoOnTopAndWithADecoderStandAlone) {
  const Model model = made_up("roboflow", {.input = {{"color", "rgb"}, {"scale", 2.0 / 255}, {"std", 1}}});
  EXPECT_THAT(found_by_detect(model), near({50, 30, 150, 50, 0.8198, 1}));
  EXPECT_THAT(found_by_detect(model, {{"decoder", "detr_sigmoid"}}), near({50, 30, 150, 50, 0.8808, 1}));
}

}
}
