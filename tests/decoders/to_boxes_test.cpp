// `run_detector` and `to_boxes`, with tensor ops or nothing between them.
#include "helpers.hpp"
#include "ops/best_score.hpp"
#include "skerry/ops/decoding.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

Tensor candidates() {
  return floats({1, 4, 6},
                {10, 20, 30, 40, 0.6, 1, 11, 20, 31, 40, 0.9, 1, 40, 16, 60, 32, 0.7, 2, 0, 0, 9, 9, 0.1, 0});
}

Value two_regions() { return constant(floats({2, 4}, {0, 0, 64, 64, 64, 0, 128, 32})); }

TEST(ToBoxes, GivesWhatDetectGives) {
  const Model model = model_giving({{"out", candidates()}}, {{"color", "rgb"}, {"fit", "letterbox"}});
  const Outcome apart = run_on({128, 64}, [&](Value frame) { return to_boxes(infer(model, frame), {.iou = 0.5}); });
  EXPECT_THAT(apart.rows(), near({22, 8, 62, 48, 0.9, 1, 80, 0, 120, 32, 0.7, 2}));
  EXPECT_EQ(apart.output.regions()[0].label, "dog");
  EXPECT_THAT(apart.notes, IsEmpty());
  EXPECT_EQ(apart.rows(), run_on({128, 64}, [&](Value frame) {
                            return detect(model, frame, {.decoder = "boxes", .iou = 0.5});
                          }).rows());
}

TEST(ToBoxes, SuppressesNothingWithoutIouAndChoosesByLabel) {
  const Model model = model_giving({{"out", candidates()}});
  EXPECT_THAT(
      run_on({64, 64}, [&](Value frame) { return to_boxes(run_detector(model, frame), {.labels = {"dog"}}); }).rows(),
      near({11, 20, 31, 40, 0.9, 1, 10, 20, 30, 40, 0.6, 1}));
}

TEST(ToBoxes, SortsAcrossRegionsAndNamesTheParent) {
  const Model model = model_giving({{"out", candidates()}});
  const Outcome found = run_on({128, 64}, [&](Value frame) {
    return to_boxes(run_detector(model, frame, {.regions = two_regions()}), {.score = 0.65});
  });
  EXPECT_THAT(found.rows(), near({11, 20, 31, 40, 0.9, 1, 75,  10, 95,  20, 0.9, 1,  //
                                  40, 16, 60, 32, 0.7, 2, 104, 8,  124, 16, 0.7, 2}));
  EXPECT_EQ(found.output.regions()[1].parent, 1);
  EXPECT_EQ(found.output.regions()[2].parent, 0);
}

TEST(RunDetector, KeepsTheBatchAxisAndSkipsFrames) {
  const Model model = model_giving({{"out", candidates()}});
  const Value frame = input("frame", Type::image({}));
  EXPECT_EQ(run_detector(model, frame, {.regions = two_regions()}).type(), Type::list(candidates().type()));

  Stream stream = compile({{frame}, {to_boxes(run_detector(model, frame, {.every = 2}))}}, {.backends = {"opencv"}})
                      .stream(source_of(std::vector<Data>(3, noise({}, {64, 64}))));
  for (const bool skipped : {false, true, false}) EXPECT_EQ(stream.pull()->outputs()[0].empty(), skipped);
}

TEST(ToBoxes, TakesARecordOfAnyElementTypes) {
  const Model model = model_giving({{"boxes", Tensor::of(DType::i64, {1, 1, 6}, {4, 8, 20, 30, 1, 2})},
                                    {"points", Tensor::of(DType::f64, {1, 1, 2, 2}, {5, 9, 6, 10})}});
  const Outcome found = run_on({128, 64}, [&](Value frame) { return to_boxes(run_detector(model, frame)); });
  ASSERT_THAT(found.rows(), near({8, 8, 40, 30, 1, 2}));
  ASSERT_EQ(found.output.regions()[0].points.size(), 2);
  EXPECT_NEAR(found.output.regions()[0].points[1].x, 12, 1e-3);
}

TEST(ToBoxes, NamesTheBestOfAllCandidatesWhenItFindsNothing) {
  const Model model = model_giving({{"out", sparse(8400, 6, {{5000, {1, 1, 30, 30, 0.2, 2}}})}});
  EXPECT_THAT(run_on({64, 64}, [&](Value frame) { return to_boxes(run_detector(model, frame)); }).rows(), IsEmpty());
  EXPECT_THAT(closing_advice(model), HasSubstr("its best score was 0.2, for 'hen'"));
}

TEST(ToBoxes, RefusesWhatNoDecoderGives) {
  const Value frame = input("frame", Type::image({}));
  const auto refusal = [&](const Record& outputs) {
    return error_of([&] { to_boxes(run_detector(model_giving(outputs), frame)); });
  };
  EXPECT_THAT(refusal({{"out", floats({1, 3, 5}, {0})}}), HasSubstr("a tensor of Nx6"));
  EXPECT_THAT(refusal({{"out", floats({2, 3, 6}, {0})}}), HasSubstr("2x3x6"));
  EXPECT_THAT(refusal({{"boxes", candidates()}, {"scores", floats({4}, {0})}}), HasSubstr("scores"));
  EXPECT_THAT(error_of([] { to_boxes(constant(candidates())); }), HasSubstr("comes from no model"));
}

}
}
