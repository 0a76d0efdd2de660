#include <cmath>

#include "helpers.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const Type picture = Type::image({});

TEST(Infer, TakesSizeLayoutAndElementTypeFromTheModel) {
  const auto seen = [](const Type& type, const char* color = "bgr") {
    const Model model = echo_model({{"in", type}}, {.input = {{"color", color}}});
    const Tensor tensor = run_on(coordinates({2, 1}), [&](Value frame) { return infer(model, frame); }).tensor();
    EXPECT_TRUE(type.admits(tensor.type()));
    return tensor.numbers();
  };
  EXPECT_THAT(seen(floats({1, 3, 1, 2})), ElementsAre(0, 1, 0, 0, 7, 7));
  EXPECT_THAT(seen(Type::tensor(DType::f16, {any_size, 3, 1, 2}), "rgb"), ElementsAre(7, 7, 0, 0, 0, 1));
  EXPECT_THAT(seen(Type::tensor(DType::u8, {1, any_size, any_size, 3})), ElementsAre(0, 0, 7, 1, 0, 7));
  EXPECT_THAT(seen(floats({3, 1, 2})), ElementsAre(0, 1, 0, 0, 7, 7));
  EXPECT_EQ(seen(floats({4, 5}), "gray").size(), 20);
}

TEST(Infer, AModelOfOpenSizeTakesEachFramesOwn) {
  const Value frame = input("frame");
  const Value out = infer(echo_model({{"in", floats({1, 3, any_size, any_size})}}), frame);
  const Pipeline pipeline = compile({{frame}, {out}}, {.backends = {"opencv"}});
  EXPECT_EQ(pipeline({coordinates({16, 8})})[out].tensor().shape(), (Shape{1, 3, 8, 16}));
  EXPECT_EQ(pipeline({coordinates({5, 7})})[out].tensor().shape(), (Shape{1, 3, 7, 5}));
}

TEST(Infer, TakesAConstantOrComputedRoi) {
  const Model model = echo_model({{"in", floats({1, 3, 1, 1})}});
  const auto at = [&](const Value& roi) {
    return run_on(coordinates({50, 50}), [&](Value frame) { return infer(model, frame, roi); });
  };
  const Tensor expected = floats({1, 3, 1, 1}, {10, 20, 7});
  EXPECT_EQ(run_on(coordinates({50, 50}), [&](Value frame) { return infer(model, frame, Box{10, 20, 11, 21}); }),
            expected);
  EXPECT_EQ(at(regions_of({10, 20, 11, 21, 0, 0, 1, 1})), expected);
  EXPECT_EQ(at(pick(regions_of({0, 0, 1, 1, 10, 20, 11, 21}), 1)), expected);
  EXPECT_TRUE(at(pick(regions_of({0, 0, 1, 1}), 1)).empty());
  EXPECT_TRUE(at(regions_of({5, 5, 5, 9})).empty());
}

TEST(Infer, FeedsInputsByNameEachWithItsOwnPreprocessing) {
  ModelOptions options = bgr;
  options.inputs["second"] = {{"color", "rgb"}, {"scale", 2}};
  const Model model = echo_model({{"a", floats({1, 3, 1, 1})},
                                  {"b", floats({1, 3, 1, 1}), {"second"}},
                                  {"count", Type::tensor(DType::i64, {1, 1})},
                                  {"flags", Type::tensor(DType::boolean, {2})}},
                                 options);
  const Tensor flags = Tensor::of(DType::boolean, {2}, {1, 0});
  const Data out = run_on(coordinates({1, 1}), [&](Value frame) {
    return infer(model, {{"flags", constant(flags)}, {"count", 5}, {"second", frame}, {"a", frame}});
  });
  EXPECT_THAT(out["a_out"].tensor().numbers(), ElementsAre(0, 0, 7));
  EXPECT_THAT(out["b_out"].tensor().numbers(), ElementsAre(14, 0, 0));
  EXPECT_EQ(out["count_out"], Tensor::of(DType::i64, {1, 1}, {5}));
  EXPECT_EQ(out["flags_out"], flags);
}

TEST(Infer, OutputsAnswerToAllTheirNames) {
  const Model two = echo_model({{"a", floats({1, 2}), {"first"}}, {"b", floats({1, 3})}});
  const Value list = input("list", Type::list(floats({2})));
  const Value rest = input("rest", floats({1, 3}));
  EXPECT_EQ(infer_each(two, {list, rest})["first_out"].type(), Type::list(floats({2})));
  EXPECT_EQ(infer(echo_model({{"b", floats({1, 3})}}), rest)["b_out"].type(), floats({1, 3}));
  EXPECT_THAT(error_of([&] { infer_each(two, {list, rest})["c_out"]; }), HasSubstr("no output 'c_out'"));
}

TEST(Infer, SaysWhatIsWrongWithItsInputs) {
  const Model fixed = echo_model({{"grid", floats({8, 16})}});
  const auto error = [](const Model& model, const ModelInputs& in) { return error_of([&] { infer(model, in); }); };
  const Value good = input("x", floats({8, 16}));
  EXPECT_THAT(error(fixed, input("x", floats({16, 8}))),
              AllOf(HasSubstr("8x16"), HasSubstr("16x8"), HasSubstr("'grid'")));
  EXPECT_THAT(error(fixed, input("x", Type::tensor(DType::u8, {8, 16}))), AllOf(HasSubstr("f32"), HasSubstr("u8")));
  EXPECT_THAT(error(fixed, {{"gird", good}}), HasSubstr("'grid'"));
  EXPECT_THAT(error(fixed, {}), HasSubstr("given nothing"));
  EXPECT_THAT(error(fixed, {good, good}), HasSubstr("more values than it has inputs"));
  EXPECT_THAT(error(echo_model({{"in", floats({1, 3, 4, 4})}}, {}), input("x", picture)), HasSubstr("'color'"));
  EXPECT_THAT(error(echo_model({{"in", floats({1, 1, 4, 4})}}), input("x", picture)), HasSubstr("'color' to gray"));
  EXPECT_THAT(error(echo_model({{"in", floats({1, 784})}}), input("x", picture)), HasSubstr("no picture"));
  EXPECT_THAT(error_of([&] { infer(fixed, good, Box{0, 0, 1, 1}); }), HasSubstr("no image"));
  EXPECT_THAT(error_of([&] { infer_each(fixed, good); }), HasSubstr("use infer"));
}

TEST(InferEach, EntryIBelongsToRegionIWhereverItLies) {
  const Model model = echo_model({{"in", floats({1, 3, 1, 2})}});
  const Value regions = regions_of({-1,  5,   1,   6,    //
                                    200, 300, 202, 301,  //
                                    5,   5,   5,   10,   //
                                    NAN, 0,   4,   4,    //
                                    9,   9,   7,   8,    //
                                    30,  40,  32,  41});
  const auto entry = [](const std::vector<double>& numbers) { return Data(floats({3, 1, 2}, numbers)); };
  EXPECT_THAT(run_on(coordinates({100, 100}), [&](Value frame) { return infer_each(model, frame, regions); }).list(),
              ElementsAre(entry({0, 0, 5, 5, 7, 7}), entry({99, 99, 99, 99, 7, 7}), Data(), Data(), Data(),
                          entry({30, 31, 40, 40, 7, 7})));
}

TEST(InferEach, TakesTinyAndEmptyRegionsOfNv12) {
  const Image frame(PixelFormat::of(Color::nv12), {64, 64});
  for (int y = 0; y < 64; ++y) std::fill_n(frame.row(y), 64, 126);
  for (int y = 0; y < 32; ++y) std::fill_n(frame.row(y, 1), 64, 128);
  const Model model = echo_model({{"in", floats({1, 3, 4, 4})}});
  const Value regions = regions_of({3, 3, 3, 8, 9, 9, 10, 10, 3, 5, 10, 14});
  const Data crops = run_on(frame, [&](Value in) { return infer_each(model, in, regions); });
  ASSERT_EQ(crops.list().size(), 3);
  EXPECT_TRUE(crops.list()[0].empty());
  for (const int i : {1, 2}) EXPECT_LT(max_difference(crops.list()[i], floats({3, 4, 4}, {128})), 0.5);
}

TEST(InferEach, MixesCropsTensorsAndConstants) {
  const Model pixel = echo_model({{"in", floats({1, 3, 1, 1})}});
  const Model mixed =
      echo_model({{"crop", floats({1, 3, 1, 1})}, {"earlier", floats({1, 3, 1, 1})}, {"k", floats({1})}});
  const Data out = run_on(coordinates({20, 20}), [&](Value frame) {
    return infer_each(mixed, {crop_each(frame, regions_of({1, 2, 2, 3, 3, 4, 4, 5})),
                              infer_each(pixel, frame, regions_of({5, 6, 6, 7, 7, 8, 8, 9})), 0.5});
  });
  ASSERT_EQ(out.list().size(), 2);
  EXPECT_EQ(out.list()[1]["crop_out"], floats({3, 1, 1}, {3, 4, 7}));
  EXPECT_EQ(out.list()[1]["earlier_out"], floats({3, 1, 1}, {7, 8, 7}));
  EXPECT_EQ(out.list()[1]["k_out"], floats({}, {0.5}));
}

TEST(Batches, ASplitBatchIsJoinedAgain) {
  const Model model = echo_model({{"in", floats({1, 2})}});
  const auto round_trip = [&](Value in) { return join_batch(infer_each(model, split_batch(in))); };
  for (const Tensor& batch : {floats({3, 2}, {1, 2, 3, 4, 5, 6}), Tensor(DType::f32, {0, 2})})
    EXPECT_EQ(run_on(batch, round_trip), batch);
  EXPECT_THAT(error_of([&] { infer(model, input("x", floats({3, 2}))); }), HasSubstr("split_batch"));
}

TEST(Batches, AnEmptyEntryKeepsItsRow) {
  const Model model = model_giving({2, 2}, {{"out", floats({1, 2}, {3, 4})}});
  const auto joined = [&](Value frame) {
    return join_batch(infer_each(model, frame, regions_of({0, 0, 0, 0, 0, 0, 2, 2})));
  };
  EXPECT_EQ(run_on(coordinates({4, 4}), joined), floats({2, 2}, {0, 0, 3, 4}));
}

TEST(Classify, GivesTheBestFirstWithLabels) {
  ModelOptions options = bgr;
  options.labels = {"a", "b", "c", "d"};
  const auto classes = [&](const Tensor& scores, const ClassifyOptions& wanted) {
    const Model model = model_giving({4, 4}, {{"out", scores}}, options);
    return run_on(coordinates({4, 4}), [&](Value frame) { return classify(model, frame, wanted); });
  };
  EXPECT_EQ(classes(Tensor::of(DType::u8, {1, 4, 1, 1}, {1, 200, 7, 7}), {.top = 3}).classes(),
            (Classes{{1, 200, "b"}, {2, 7, "c"}, {3, 7, "d"}}));
  EXPECT_EQ(classes(floats({1, 4}, {1000, NAN, 1000, -INFINITY}), {.softmax = true}).classes(),
            (Classes{{0, 0.5F, "a"}, {2, 0.5F, "c"}}));
  EXPECT_THAT(classes(floats({1, 2}, {1, 2}), {.top = 1, .regions = regions_of({0, 0, 2, 2, 1, 1, 1, 1})}).list(),
              ElementsAre(Data(Classes{{1, 2, "b"}}), Data()));
  EXPECT_THAT(error_of([&] { classes(floats({1, 2, 2}, {0}), {}); }), HasSubstr("1x2x2"));
}

TEST(Classify, NeedsToBeToldWhichOfSeveralOutputs) {
  const Model model = model_giving({4, 4}, {{"age", floats({1, 1}, {30})}, {"mood", floats({1, 2}, {0.25, 0.75})}});
  EXPECT_THAT(error_of([&] { classify(model, input("x", picture)); }), HasSubstr("age and mood"));
  const auto mood = [&](Value frame) { return classify(model, frame, {.top = 1, .output = "mood"}); };
  EXPECT_EQ(run_on(coordinates({4, 4}), mood).classes(), (Classes{{1, 0.75F}}));
}

}
}
