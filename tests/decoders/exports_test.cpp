// The built-in decoders on the forms in which models are really exported. The frame is twice as wide as the input.
#include <cmath>

#include "helpers.hpp"
#include "skerry/backend.hpp"
#include "skerry/ops/decoding.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

const std::vector<float> one_box{32, 20, 96, 44, 0.9, 1};

void expect_quietly(const Outcome& found, const std::vector<float>& rows) {
  EXPECT_THAT(found.rows(), near(rows));
  EXPECT_THAT(found.notes, IsEmpty());
}

Record sigmoid_outputs(int classes) {
  return {{"dets", sparse(20, 4, {{3, {0.5, 0.5, 0.5, 0.375}}}, 0.1)},
          {"labels", sparse(20, classes, {{3, {0, std::log(9)}}}, -5)}};
}

TEST(SigmoidDetr, AQueryGivesABoxForEachClassThatPasses) {
  for (const int classes : {2, 4, 91})
    expect_quietly(detected(sigmoid_outputs(classes), "detr_sigmoid"),
                   {32, 20, 96, 44, 0.9, 1, 32, 20, 96, 44, 0.5, 0});
  expect_quietly(detected(sigmoid_outputs(5), "detr_sigmoid", {{"limit", 1}}), one_box);
  expect_quietly(detected({{"logits", floats({1, 2, 1}, {NAN, 0})},
                           {"pred_boxes", floats({1, 2, 4}, {0.5, 0.5, 1, 1, 0.5, 0.5, 0.5, 0.375})}},
                          "detr_sigmoid"),
                 {32, 20, 96, 44, 0.5, 0});
}

TEST(SigmoidDetr, EachKindNamesTheOtherDecoder) {
  EXPECT_THAT(detected(sigmoid_outputs(5), "detr").notes, HasSubstr("`decoder: detr_sigmoid`"));
  std::map<int, std::vector<double>> logits;
  for (int query = 0; query < 20; ++query) logits[query] = {-3, -3, 6};
  logits[3] = {-30, std::log(9), 0};
  const Record softmax{{"logits", sparse(20, 3, logits)}, {"pred_boxes", sigmoid_outputs(3)[0].second}};
  expect_quietly(detected(softmax, "detr"), one_box);
  EXPECT_THAT(detected(softmax, "detr_sigmoid").notes, HasSubstr("`decoder: detr`"));
}

TEST(UltralyticsRtDetr, ReadsBothForms) {
  expect_quietly(detected({{"out", sparse(300, 6, {{7, {0.5, 0.5, 0.5, 0.375, 0.9, 1}}})}}, "rtdetr"), one_box);
  for (const int classes : {2, 80})
    expect_quietly(detected({{"out", sparse(300, 4 + classes, {{7, {0.5, 0.5, 0.5, 0.375, 0.3, 0.9}}})}}, "rtdetr"),
                   one_box);
}

TEST(Yolov7, ReadsEndToEndRows) {
  expect_quietly(detected({{"out", floats({2, 7}, {0, 2, 4, 12, 14, 0, 0.1, 0, 16, 20, 48, 44, 1, 0.9})}}, "yolov7"),
                 one_box);
  expect_quietly(detected({{"out", Tensor(DType::f32, {0, 7})}}, "yolov7"), {});
}

TEST(Yolox, ReadsAnExportThatDecodesItsBoxes) {
  expect_quietly(detected({{"out", sparse(84, 7, {{70, {32, 32, 32, 24, 0.9, 0, 1}}})}}, "yolox"), one_box);
  // So small a box could be offsets and logarithms, but the last cell's cannot.
  expect_quietly(detected({{"out", sparse(84, 7, {{9, {9, 9, 4, 4, 0.9, 0, 1}}, {83, {48, 48, 5, 5}}})}}, "yolox"),
                 {14, 7, 22, 11, 0.9, 1});
}

TEST(Yolox, AWildSizeLeavesTheOtherBoxesAlone) {
  const std::vector<double> relative{4, 4, std::log(4), std::log(3), 0.9, 0, 1};
  for (const double wild : {50.0, HUGE_VAL, std::nan("")})
    expect_quietly(detected({{"out", sparse(84, 7, {{0, relative}, {83, {0.5, 0.5, wild, wild}}})}}, "yolox"), one_box);
}

TEST(Ssd, ReadsTensorFlowsFourOutputsInEachOrder) {
  // Seven boxes, so that the scores could pass for one row of a DetectionOutput. Only two of them count.
  const Record::value_type boxes{"b", sparse(7, 4, {{0, {0.3125, 0.25, 0.6875, 0.75}}, {2, {0, 0, 0.5, 0.5}}})};
  const Record::value_type classes{"c", floats({1, 7}, {1, 0, 0, 0, 0, 0, 0})};
  const Record::value_type scores{"s", floats({1, 7}, {0.9, 0.1, 0.8, 0, 0, 0, 0})};
  const Record::value_type count{"n", floats({1}, {2})};
  for (const Record& outputs : {Record{boxes, classes, scores, count}, Record{scores, boxes, count, classes},
                                Record{count, classes, scores, boxes}})
    expect_quietly(detected(outputs, "ssd"), one_box);
  for (const double stated : {-1.0, 0.0, std::nan("")})
    expect_quietly(detected({boxes, classes, scores, {"n", floats({1}, {stated})}}, "ssd"), {});
  EXPECT_EQ(detected({boxes, classes, scores, {"n", floats({1}, {1e30})}}, "ssd").output.regions().size(), 2);
}

TEST(Boxes, ReadsBoxesScoresAndLabelsApart) {
  expect_quietly(detected({{"labels", Tensor::of(DType::i64, {1, 2}, {1, 0})},
                           {"boxes", floats({1, 2, 4}, {16, 20, 48, 44, 0, 0, 9, 9})},
                           {"scores", floats({1, 2}, {0.9, 0.1})}},
                          "boxes"),
                 one_box);
}

TEST(Fractions, TheYolosTellThemFromPixels) {
  expect_quietly(detected({{"out", floats({1, 6, 1}, {0.5, 0.5, 0.5, 0.375, 0, 0.9})}}, "yolov8"), one_box);
  expect_quietly(detected({{"out", sparse(252, 7, {{9, {0.5, 0.5, 0.5, 0.375, 0.9, 0, 1}}})}}, "yolov5"), one_box);
}

TEST(Fractions, ATinyBoxInTheCornerStaysThere) {
  const std::vector<double> tiny{1, 1, 2, 2, 0.9, 0, 1};
  const std::vector<float> in_corner{0, 0, 4, 2, 0.9, 1};
  EXPECT_THAT(detected({{"out", sparse(252, 7, {{0, tiny}, {200, {40, 40, 9, 9}}})}}, "yolov5").rows(),
              near(in_corner));
  EXPECT_THAT(detected({{"out", floats({1, 6, 2}, {1, 40, 1, 40, 2, 9, 2, 9, 0, 0, 0.9, 0})}}, "yolov8").rows(),
              near(in_corner));
}

TEST(Fractions, AWeakBoxOfAWildSizeDoesNotCount) {
  expect_quietly(
      detected({{"out", floats({1, 6, 2}, {0.9, 0.5, 0.9, 0.5, 6, 0.5, 6, 0.375, 0.01, 0, 0, 0.9})}}, "yolov8"),
      one_box);
}

Outcome decoded(const Record& outputs, const std::string& decoder, Params params) {
  params.set("size", Size{64, 64}).set("score", 0.25);
  return run_on({128, 64}, [&](Value frame) {
    return to_boxes(step("decode_" + decoder, {run_detector(model_giving(outputs), frame)}, params));
  });
}

TEST(Fractions, PointsAreScaledButNotTheirScores) {
  const Outcome found = decoded({{"out", floats({1, 1, 9}, {0.25, 0.3125, 0.75, 0.6875, 0.9, 1, 0.5, 0.25, 0.7})}},
                                "boxes", {{"units", "fraction"}, {"task", "pose"}, {"point_shape", Size{1, 3}}});
  ASSERT_THAT(found.rows(), near(one_box));
  const Region pose = found.output.regions()[0];
  EXPECT_THAT((std::vector{pose.points.at(0).x, pose.points.at(0).y, pose.point_scores.at(0)}), near({64, 16, 0.7}));
}

TEST(Prototypes, ChannelsLastGiveTheSameMask) {
  const Data rows = floats({1, 1, 8}, {0, 8, 60, 56, 0.9, 1, 1, -1});
  const auto mask_of = [&](const Tensor& prototypes, const char* layout) {
    const Params params{{"task", "segment"}, {"prototype_layout", layout}};
    return decoded({{"out", rows}, {"prototypes", prototypes}}, "boxes", params).output.regions().at(0).mask;
  };
  const auto planes = mask_of(floats({1, 2, 1, 3}, {3, 0, 1, 1, 2, 0}), "nchw");
  EXPECT_EQ(planes, mask_of(floats({1, 1, 3, 2}, {3, 1, 0, 2, 1, 0}), "nhwc"));
  EXPECT_NE(planes, mask_of(floats({1, 1, 3, 2}, {3, 0, 1, 1, 2, 0}), "nhwc"));
}

// An op cannot be undefined, so this runs in a process of its own.
TEST(NewerDecoders, AUsersOpOfThatNameWins) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto own_decoder_is_used = [] {
    define_op({.name = "yolov7", .infer = [](const Operation&) { return Type::tensor(DType::f32, {1, 6}); }});
    define_kernel(
        {"yolov7", [](const Operation&, Call& call) { call.outputs[0] = floats({1, 6}, {1, 1, 30, 30, 1, 0}); }});
    return detected({{"out", floats({1, 7}, {0})}}, "yolov7").output.regions().size() == 1;
  };
  EXPECT_EXIT(std::_Exit(own_decoder_is_used() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}
}
