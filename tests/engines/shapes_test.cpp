#include "core/engine.hpp"
#include "engines/models.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;

Tensor as_tensor(const Image& gray) {
  return Tensor::of(DType::f32, {1, 1, gray.height(), gray.width()}, gray.tensor().numbers());
}

class Shapes : public OnEachEngine {};

TEST_P(Shapes, DescribesPortsAndMetadata) {
  const ModelInfo info = load("mixed")->info;
  ASSERT_EQ(info.inputs.size(), 3);
  ASSERT_EQ(info.outputs.size(), 2);
  EXPECT_EQ(info.inputs[1].name, "right");
  EXPECT_EQ(info.inputs[1].type, Type::tensor(DType::f32, {1, 3, 4, 4}));
  EXPECT_EQ(info.outputs[0].name, "sum");
  EXPECT_EQ(info.outputs[1].name, "gap");
  EXPECT_THAT(info.metadata, testing::Contains(testing::Pair("task", "test")));
  EXPECT_EQ(load("free_means")->info.inputs[0].type.shape(), (Shape{any_size, 3, any_size, any_size}));
}

TEST_P(Shapes, AnIdentityKeepsTheNamesOfBothPorts) {
  const ModelInfo info = load("identity")->info;
  EXPECT_EQ(info.inputs[0].name, "x");
  EXPECT_EQ(info.outputs[0].name, "y");
}

TEST_P(Shapes, EveryElementTypePassesUntouched) {
  for (const DType dtype : {DType::u8, DType::i8, DType::u16, DType::i16, DType::i32, DType::i64, DType::f16,
                            DType::f32, DType::f64, DType::boolean}) {
    const std::string name(to_string(dtype));
    EXPECT_EQ(run_once(load("transpose_" + name), Tensor::of(dtype, {2, 3}, {0, 1, -100, 200, 0, 30000})),
              Tensor::of(dtype, {3, 2}, {0, 200, 1, 0, -100, 30000}))
        << name;
  }
}

TEST_P(Shapes, SwappedSidesAreAnErrorThatNamesBothShapes) {
  EXPECT_THAT(error_of([&] { run_once(load("identity"), Tensor::of(DType::f32, {1, 1, 16, 8}, {0})); }),
              AllOf(HasSubstr("1x1x8x16"), HasSubstr("1x1x16x8")));
}

TEST_P(Shapes, FreeSidesFollowEachFrame) {
  const ModelOptions gray{.input = {{"color", "gray"}}};
  ModelOptions freed = gray;
  freed.reshape = {{"x", {1, 1, any_size, any_size}}};
  for (const Model& model : {load("free_identity", gray), load("identity", freed)}) {
    const Pipeline pipeline = pipeline_of(model);
    for (const Size size : {Size{5, 3}, Size{9, 20}}) {
      const Image frame = noise(PixelFormat::of(Color::gray), size);
      EXPECT_LT(max_difference(pipeline({frame}).outputs()[0], as_tensor(frame)), 1e-3);
    }
  }
}

TEST_P(Shapes, ASizeReshapesAFixedImageInput) {
  const Model model = load("identity", {.input = {{"color", "gray"}, {"size", Size{6, 4}}}});
  EXPECT_EQ(model->info.outputs[0].type.shape(), (Shape{1, 1, 4, 6}));
  const Image frame = noise(PixelFormat::of(Color::gray), {6, 4});
  EXPECT_LT(max_difference(run_once(model, frame), as_tensor(frame)), 1e-3);
}

TEST_P(Shapes, AReshapeFindsWeightsInOtherFiles) {
  EXPECT_EQ(run_once(load("external", {.reshape = {{"x", {2, 512}}}}), Tensor::of(DType::f32, {2, 512}, {2})),
            Tensor::of(DType::f32, {2, 512}, {6}));
}

TEST_P(Shapes, AWrongReshapeIsRefused) {
  const auto reshape = [](const char* name, const Shape& shape) {
    return error_of([&] { load("dense", {.reshape = {{name, shape}}}); });
  };
  EXPECT_THAT(reshape("x", {1, 1, 3, 3}), AllOf(HasSubstr("takes 1x1x2x2 and cannot be reshaped to 1x1x3x3"),
                                                Not(HasSubstr("src/")), Not(HasSubstr("\n"))));
  EXPECT_THAT(reshape("X", {1, 1, 2, 2}), HasSubstr("did you mean 'x'?"));
  EXPECT_THAT(reshape("x", {1, 1, 0, 2}), HasSubstr("at least 1"));
}

TEST_P(Shapes, RanksThatAreNotDeclaredAreFoundOrAskedFor) {
  EXPECT_EQ(run_once(load("no_rank"), row({1, 2})).numbers(), (Numbers{1, 2}));
  EXPECT_THAT(error_of([&] { load("no_input_rank"); }), HasSubstr("give that under `reshape`"));
  EXPECT_EQ(run_once(load("no_input_rank", {.reshape = {{"x", {1, 2}}}}), row({1, 2})), row({-1, -2}));
}

TEST_P(Shapes, OnlyAModelThatKeepsItsItemsApartIsBatched) {
  const auto obstacle = [](const char* name, const Shape& shape = {1, 4}) {
    return load(name)->network->batch_obstacle(std::array{shape});
  };
  EXPECT_EQ(obstacle("twice"), "");
  EXPECT_EQ(obstacle("dense", {1, 1, 2, 2}), "");
  EXPECT_EQ(obstacle("free_means", {1, 3, 8, 8}), "");
  EXPECT_THAT(obstacle("free_means", {1, 3, any_size, any_size}), HasSubstr("may differ"));
  EXPECT_THAT(obstacle("nonzero"), HasSubstr("may differ"));
  EXPECT_THAT(obstacle("scalar", {}), HasSubstr("no first axis of 1"));
  EXPECT_THAT(obstacle("fixed_batch"), HasSubstr("cannot be reshaped"));
  EXPECT_THAT(obstacle("folds_batch"), HasSubstr("does not follow the batch"));
  EXPECT_THAT(obstacle("sums_batch"), HasSubstr("does not follow the batch"));
  EXPECT_THAT(obstacle("mixes_batch"), HasSubstr("mixes the items"));
  EXPECT_THAT(obstacle("shuffles_batch"), HasSubstr("mixes the items"));
}

TEST_P(Shapes, ExplainSaysWhyAModelRunsOneItemAtATime) {
  EXPECT_THAT(pipeline_of(load("mixes_batch", {.batch = 4})).explain(std::array{Type::tensor(DType::f32, {1, 4})}),
              HasSubstr("mixes the items"));
}

TEST_P(Shapes, ASliceBeforeAGatherKeepsItsShape) {
  EXPECT_EQ(run_once(load("slice_and_gather"), row({1, 2, 3, 4})), row({1, 2}));
}

INSTANTIATE_TEST_SUITE_P(Engines, Shapes, testing::ValuesIn(engines_built()), engine_name);

}  // namespace
}  // namespace skerry::test
