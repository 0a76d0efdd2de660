#include "core/engine.hpp"
#include "exports.hpp"

namespace skerry::test {
namespace {

using namespace testing;

Tensor rows_of_four(const std::vector<double>& numbers) {
  return Tensor::of(DType::f32, {std::ssize(numbers) / 4, 4}, numbers);
}

class FixedBatch : public TestWithParam<std::string> {
 protected:
  static Model load(const std::string& name, ModelOptions options = {}) {
    options.engine = GetParam();
    return load_model(made(name + ".onnx"), options);
  }

  static Data on_each_row(const Model& model, const Tensor& rows) {
    return result_of([&](Value in) { return join_batch(infer_each(model, split_batch(in))); }, rows);
  }
};

TEST_P(FixedBatch, GivesFramesAndRegionsTheAnswersOfABatchOfOne) {
  std::vector<Data> frames;
  for (unsigned seed = 1; seed <= 7; ++seed) frames.emplace_back(noise(PixelFormat::of(Color::bgr), {16, 16}, seed));
  const auto answers = [&](const std::string& name, RequestMode mode) {
    const Model model = load(name, {.mode = mode, .input = {{"color", "rgb"}}});
    const Value frame = input("frame");
    const Value boxes = constant(Tensor::of(DType::f32, {4, 4}, {0, 0, 8, 8, 8, 0, 16, 8, 0, 8, 8, 16, 4, 4, 9, 9}));
    const Pipeline pipeline = compile({{frame}, {infer(model, frame), join_batch(infer_each(model, frame, boxes))}},
                                      {.backends = {"opencv"}});
    std::vector<double> numbers;
    for (const Result& result : pipeline.stream(source_of(frames)))
      for (const Data& output : result.outputs())
        for (const double number : output.tensor().numbers()) numbers.push_back(number);
    return numbers;
  };
  const std::vector<double> expected = answers("batch_of_one", RequestMode::sync);
  ASSERT_EQ(expected.size(), 7 * 5 * 3);
  for (const RequestMode mode : {RequestMode::sync, RequestMode::async})
    EXPECT_THAT(answers("batch_of_three", mode), Pointwise(DoubleNear(1e-3), expected));
}

TEST_P(FixedBatch, IsSharedOnlyByItemsThatDoNotAffectEachOther) {
  const std::vector<Shape> item{{1, 4}};
  EXPECT_EQ(load("pairs")->network->batch_obstacle(item), "");
  EXPECT_THAT(load("mixed_pairs")->network->batch_obstacle(item), HasSubstr("on the others"));
  const Tensor rows = rows_of_four({1, 2, 3, 4, 10, 20, 30, 40, 5, 6, 7, 8});
  for (const char* name : {"pairs", "mixed_pairs"})
    EXPECT_EQ(on_each_row(load(name), rows).tensor(), rows_of_four({2, 4, 6, 8, 20, 40, 60, 80, 10, 12, 14, 16}));

  const Value in = input("in");
  const std::vector types{Type::tensor(DType::f32, {1, 4})};
  EXPECT_THAT(compile({{in}, {infer(load("pairs"), in)}}).explain(types),
              AllOf(HasSubstr("fills its fixed batch of 2"), Not(HasSubstr("one item at a time"))));
}

TEST_P(FixedBatch, StillTakesAWholeBatchBesideSingleItems) {
  const Model model = load("mixed_pairs");
  const Value in = input("in");
  const Result result = compile({{in}, {infer(model, in), join_batch(infer_each(model, split_batch(in)))}},
                                {.backends = {"opencv"}})({rows_of_four({0, 0, 0, 0, 2, 4, 6, 8})});
  EXPECT_EQ(result.outputs().at(0).tensor(), rows_of_four({1, 2, 3, 4, 3, 6, 9, 12}));
  EXPECT_EQ(result.outputs().at(1).tensor(), rows_of_four({0, 0, 0, 0, 4, 8, 12, 16}));
}

TEST_P(FixedBatch, LeavesAnInputWithoutABatchAsItIs) {
  const Model model = load("weighted_pairs");
  const Value weights = constant(Tensor::of(DType::f32, {4}, {1, 2, 3, 4}));
  EXPECT_EQ(result_of([&](Value in) { return infer(model, {in, weights}); }, rows_of_four({2, 2, 2, 2})).tensor(),
            rows_of_four({2, 4, 6, 8}));
}

TEST_P(FixedBatch, GivesAnItemTheRowsThatBeginWithItsIndex) {
  const auto rows = [](const char* name, double first) {
    const Tensor item = Tensor::of(DType::f32, {1, 7}, {first, 1, 2, 3, 4, 5, 6});
    return result_of([&](Value in) { return infer(load(name), in); }, item).tensor();
  };
  EXPECT_EQ(rows("indexed_rows", 0), Tensor::of(DType::f32, {2, 7}, {0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(rows("ended_rows", 0), Tensor::of(DType::f32, {1, 1, 1, 7}, {0, 1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(rows("ended_rows", -1).shape(), (Shape{1, 1, 0, 7}));
  EXPECT_THAT(error_of([&] { rows("indexed_rows", 0.5); }), HasSubstr("no index into its batch of 2"));
}

TEST_P(FixedBatch, IsRefusedIfAnOutputDoesNotTellTheItemsApart) {
  EXPECT_THAT(error_of([&] { on_each_row(load("summed_pairs"), rows_of_four({1, 2, 3, 4})); }),
              HasSubstr("export it with a batch of 1"));
}

INSTANTIATE_TEST_SUITE_P(EachEngine, FixedBatch,
                         ValuesIn(HAS_ONNXRUNTIME ? std::vector<std::string>{"openvino", "onnxruntime"}
                                                  : std::vector<std::string>{"openvino"}));

}  // namespace
}  // namespace skerry::test
