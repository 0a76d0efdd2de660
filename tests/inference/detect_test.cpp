#include <cmath>
#include <random>

#include "backends/native/suppression.hpp"
#include "helpers.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Record rows(const std::vector<double>& numbers) { return {{"out", floats({1, std::ssize(numbers) / 6, 6}, numbers)}}; }

std::vector<Region> selected(const std::vector<double>& numbers, DetectOptions options = {}) {
  options.decoder = "boxes";
  return detected({100, 100}, rows(numbers), options);
}

const std::vector<double> crowd{10, 10, 30, 30, 0.25, 0,  //
                                14, 10, 34, 30, 0.75, 0,  //
                                12, 10, 32, 30, 0.5,  1,  //
                                60, 60, 70, 70, 0.4,  2};

TEST(Detect, SuppressesWithinAClassUnlessAgnostic) {
  EXPECT_THAT(selected(crowd, {.iou = 0.5}),
              ElementsAre(is_found({14, 10, 34, 30}, 0.75F, 0), is_found({12, 10, 32, 30}, 0.5F, 1),
                          is_found({60, 60, 70, 70}, 0.4F, 2)));
  EXPECT_THAT(selected(crowd, {.iou = 0.5, .agnostic = true}),
              ElementsAre(is_found({14, 10, 34, 30}, 0.75F, 0), is_found({60, 60, 70, 70}, 0.4F, 2)));
  EXPECT_EQ(selected(crowd).size(), 4);
  // The key asks for NMS, though this decoder has no threshold.
  EXPECT_THAT(selected(crowd, {.agnostic = true}),
              testing::Not(testing::Contains(testing::Field(&Region::class_id, 1))));
}

TEST(Detect, WeightedAveragesByScoreEvenPastTheLimit) {
  EXPECT_THAT(selected(crowd, {.iou = 0.5, .merge = "weighted", .limit = 1}),
              ElementsAre(is_found({13, 10, 33, 30}, 0.75F, 0)));
}

TEST(Detect, ChoosesClassesByNumberOrLabel) {
  ModelOptions options = bgr;
  options.labels = {"cat", "dog"};
  const Model model = model_giving({100, 100}, rows(crowd), options);
  const auto find = [&](const DetectOptions& wanted) {
    return run_on(coordinates({100, 100}), [&](Value frame) { return detect(model, frame, wanted); }).regions();
  };
  EXPECT_THAT(find({.decoder = "boxes", .classes = {2}, .labels = {"dog"}}),
              ElementsAre(testing::Field(&Region::label, "dog"), testing::Field(&Region::label, "")));
  EXPECT_THAT(error_of([&] { find({.decoder = "boxes", .labels = {"dgo"}}); }), HasSubstr("no class 'dgo'"));
}

TEST(Detect, ClipsBoxesAndDropsWhatIsNoBox) {
  EXPECT_THAT(selected({-10, 0,   20,       10,  0.9,      0,     //
                        NAN, 0,   20,       10,  0.9,      0,     //
                        0,   0,   INFINITY, 10,  0.9,      0,     //
                        0,   0,   20,       10,  NAN,      0,     //
                        0,   0,   20,       10,  INFINITY, 0,     //
                        0,   0,   20,       10,  0.9,      NAN,   //
                        0,   0,   20,       10,  0.9,      1e20,  //
                        30,  30,  20,       20,  0.9,      0,     //
                        30,  30,  30,       40,  0.9,      0,     //
                        110, 110, 120,      120, 0.9,      0}),
              ElementsAre(is_found({0, 0, 20, 10}, 0.9F)));
}

TEST(Detect, ABoxOverTheLeftEdgeCropsTheColumnsInside) {
  const Model finder = model_giving({100, 100}, rows({-10, 0, 20, 1, 0.9, 0}));
  const Model echo = echo_model({{"in", floats({1, 3, 1, 20})}});
  const Data crops = run_on(coordinates({100, 100}), [&](Value frame) {
    return infer_each(echo, frame, detect(finder, frame, {.decoder = "boxes"}));
  });
  const std::vector<double> pixels = crops.list().at(0).tensor().numbers();
  for (int x = 0; x < 20; ++x) EXPECT_EQ(pixels[x], x);
}

TEST(Detect, UndoesALetterbox) {
  const Model model = model_giving({100, 100}, rows({10, 30, 20, 80, 0.9, 0, 0, 0, 50, 20, 0.9, 0}),
                                   {.input = {{"preset", "ultralytics"}}});
  const auto find = [&](Value frame) { return detect(model, frame, {.decoder = "boxes"}); };
  EXPECT_THAT(run_on(coordinates({200, 100}), find).regions(), ElementsAre(is_found({20, 10, 40, 100}, 0.9F)));
}

TEST(Detect, InsideRegionsGivesFramePixelsAndParentsBestFirst) {
  const Model model = model_giving({10, 10}, rows({0, 0, 5, 5, 0.5, 0, 5, 5, 10, 10, 0.9, 0}));
  const Value outer = regions_of({0, 0, 20, 40, 5, 5, 5, 5, 50, 50, 70, 60});
  const auto by_regions = [&](Value frame) { return detect(model, frame, {.decoder = "boxes", .regions = outer}); };
  const auto by_crops = [&](Value frame) { return detect(model, crop_each(frame, outer), {.decoder = "boxes"}); };
  const auto by_changed_crops = [&](Value frame) {
    return detect(model, step("erode", {step("resize", {crop_each(frame, outer)}, {{"size", 7}})}),
                  {.decoder = "boxes"});
  };
  const Image frame = coordinates({100, 100});
  for (const Data& result : {run_on(frame, by_regions), run_on(frame, by_crops), run_on(frame, by_changed_crops)}) {
    const std::vector<Region> found = result.regions();
    ASSERT_THAT(found, ElementsAre(is_found({10, 20, 20, 40}, 0.9F), is_found({60, 55, 70, 60}, 0.9F),
                                   is_found({0, 0, 10, 20}, 0.5F), is_found({50, 50, 60, 55}, 0.5F)));
    EXPECT_EQ(found[1].parent, 2);
    EXPECT_EQ(found[2].parent, 0);
  }
}

TEST(Detect, AModelOfOpenSizeWorksInThePixelsThatItIsGiven) {
  const Model model = model_giving({}, {{"out", floats({1, 1, 1, 7}, {0, 0, 1, 0.5, 0.5, 1, 1})}});
  const auto whole = [&](Value frame) { return detect(model, frame, {.decoder = "ssd"}); };
  EXPECT_THAT(run_on(coordinates({40, 20}), whole).regions(), ElementsAre(is_found({20, 10, 40, 20}, 1)));

  const Model pixels = model_giving({}, rows({1, 2, 3, 4, 1, 0}));
  const auto parts = [&](Value frame) {
    return detect(pixels, frame, {.decoder = "boxes", .regions = regions_of({10, 10, 20, 30, 30, 0, 60, 8})});
  };
  EXPECT_THAT(run_on(coordinates({64, 64}), parts).regions(),
              ElementsAre(is_found({11, 12, 13, 14}, 1), is_found({31, 2, 33, 4}, 1)));
}

TEST(Detect, OnATensorFindsTheFrameBehindItOrKeepsItsPixels) {
  const Model model = model_giving({10, 10}, rows({1, 2, 3, 4, 1, 0}), {});
  const auto prepared = [&](Value frame) {
    return detect(model, to_tensor(frame, {.size = Size{10, 10}, .color = Color::rgb}), {.decoder = "boxes"});
  };
  EXPECT_THAT(run_on(coordinates({20, 30}), prepared).regions(), ElementsAre(is_found({2, 6, 6, 12}, 1)));
  const auto raw = [&](Value tensor) { return detect(model, tensor, {.decoder = "boxes"}); };
  EXPECT_THAT(run_on(floats({1, 3, 10, 10}, {0}), raw).regions(), ElementsAre(is_found({1, 2, 3, 4}, 1)));
}

TEST(Detect, NothingFoundIsAnEmptyList) {
  const Model finder = model_giving({8, 8}, rows({0, 0, 4, 4, 0.1, 0}));
  const Data marks = run_on(coordinates({8, 8}), [&](Value frame) {
    return to_points(infer_each(finder, frame, detect(finder, frame, {.decoder = "boxes"})));
  });
  EXPECT_THAT(marks.list(), IsEmpty());
}

TEST(Detect, AFrameWithNothingInItIsAResultAmongTheOthers) {
  const std::vector answers{rows({0, 0, 4, 4, 0.9, 0}), rows({0, 0, 4, 4, 0.1, 0}),
                            rows({0, 0, 4, 4, 0.9, 0, 5, 5, 8, 8, 0.8, 0})};
  const Model finder =
      stub_model({.inputs = {{"in", floats({1, 1, 8, 8})}},
                  .outputs = {{"out", floats({1, any_size, 6})}},
                  .compute = [&](std::span<const Tensor> in) {
                    return std::vector{answers.at(static_cast<std::size_t>(in[0].numbers()[0]))[0].second.tensor()};
                  }});
  const Value index = input("index");
  const Value found = detect(finder, index, {.decoder = "boxes"});
  std::vector<std::size_t> counts;
  for (const Result& result :
       compile({{index}, {found}})
           .stream(source_of({floats({1, 1, 8, 8}, {0}), floats({1, 1, 8, 8}, {1}), floats({1, 1, 8, 8}, {2})})))
    counts.push_back(result[found].list().size());
  EXPECT_THAT(counts, ElementsAre(1, 0, 2));
}

TEST(Suppression, EqualsComparingEveryPair) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto whole = [&](int below) { return static_cast<float>(random() % below); };
  for (const float iou : {0.0F, 0.05F, 0.3F, 0.5F, 0.9F, 1.0F}) {
    std::vector<NmsBox> boxes(400);
    for (auto& [box, group, angle] : boxes) {
      box = {whole(100), whole(30)};
      box.x2 = box.x1 + 1 + whole(random() % 4 ? 12 : 90);
      box.y2 = box.y1 + 1 + whole(40);
      group = static_cast<int>(random() % 2);
      if (iou < 0.4F) box = {box.y1, box.x1, box.y2, box.x2};
    }
    std::vector<std::vector<std::size_t>> expected;
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const auto winner = std::ranges::find_if(expected, [&](const auto& cluster) {
        const Box& a = boxes[cluster[0]].box;
        const Box& b = boxes[i].box;
        const float common = std::max(0.0F, std::min(a.x2, b.x2) - std::max(a.x1, b.x1)) *
                             std::max(0.0F, std::min(a.y2, b.y2) - std::max(a.y1, b.y1));
        return boxes[cluster[0]].group == boxes[i].group &&
               common / ((a.width() * a.height()) + (b.width() * b.height()) - common) > iou;
      });
      (winner == expected.end() ? expected.emplace_back() : *winner).push_back(i);
    }
    EXPECT_EQ(suppress(boxes, iou, boxes.size(), true), expected) << iou;
  }
}

}
}
