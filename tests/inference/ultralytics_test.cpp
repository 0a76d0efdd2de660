// Exports of Ultralytics, as made-up tensors with the metadata that the real ones have.
#include <numbers>

#include "helpers.hpp"
#include "io/sinks/run_lengths.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Metadata = std::map<std::string, std::string>;
using Rows = std::vector<std::vector<double>>;

Tensor as_rows(const Rows& candidates) {
  std::vector<double> numbers;
  for (const auto& candidate : candidates) numbers.insert(numbers.end(), candidate.begin(), candidate.end());
  return floats({1, std::ssize(candidates), std::ssize(candidates[0])}, numbers);
}

Tensor as_columns(const Rows& candidates) {
  Rows rows(candidates[0].size());
  for (const auto& candidate : candidates)
    for (std::size_t k = 0; k < rows.size(); ++k) rows[k].push_back(candidate[k]);
  return as_rows(rows);
}

Model exported(const Record& outputs, Metadata metadata) {
  const auto model = std::make_shared<ModelData>(*model_giving({64, 64}, outputs, {}));
  metadata.emplace("imgsz", "[64, 64]");
  model->info.metadata = std::move(metadata);
  return model;
}

/// The frame is halved, and has a bar of 16 above it.
std::vector<Region> found_by(const Model& model, const DetectOptions& options = {}) {
  return run_on(coordinates({128, 64}), [&](Value frame) { return detect(model, frame, options); }).regions();
}

TEST(Ultralytics, DetectsInBothForms) {
  const auto expected = ElementsAre(is_found({30, 8, 50, 48}, 0.8F, 1));
  EXPECT_THAT(found_by(exported({{"out", as_columns({{20, 30, 10, 20, 0.1, 0.8}})}}, {{"task", "detect"}})), expected);
  const Record rows{{"out", as_rows({{15, 20, 25, 40, 0.8, 1}, {0, 0, 0, 0, 0, 0}})}};
  for (const Metadata& metadata : {Metadata{{"task", "detect"}, {"end2end", "True"}},
                                   {{"task", "detect"}, {"end2end", "False"}, {"args", "{'batch': 1, 'nms': True}"}},
                                   {{"task", "detect"}}})
    EXPECT_THAT(found_by(exported(rows, metadata)), expected);
}

TEST(Ultralytics, PosesHavePointsWithScores) {
  const Metadata pose{{"task", "pose"}, {"kpt_shape", "[2, 3]"}};
  Metadata end_to_end = pose;
  end_to_end["end2end"] = "True";
  for (const Model& model :
       {exported({{"out", as_columns({{20, 30, 10, 20, 0.8, 18, 22, 0.9, 21, 36, 0.1},
                                      {50, 30, 10, 20, 0.1, 50, 30, 0.9, 50, 30, 0.9}})}},
                 pose),
        exported({{"out", as_rows({{15, 20, 25, 40, 0.8, 0, 18, 22, 0.9, 21, 36, 0.1}})}}, end_to_end)}) {
    const std::vector<Region> people = found_by(model);
    ASSERT_THAT(people, ElementsAre(is_found({30, 8, 50, 48}, 0.8F)));
    EXPECT_THAT(numbers_of(people[0].points), near({36, 12, 42, 40}));
    EXPECT_THAT(people[0].point_scores, near({0.9F, 0.1F}));
  }
}

TEST(Ultralytics, TurnedBoxesAreSuppressedByTheirTrueShapes) {
  constexpr double eighth = std::numbers::pi / 4;
  // The first two form a cross, and have the same bounds. The third is the first again.
  const Tensor columns =
      as_columns({{32, 32, 40, 4, 0.9, eighth}, {32, 32, 40, 4, 0.8, -eighth}, {32, 32, 4, 41, 0.7, 3 * eighth}});
  const std::vector<Region> boxes = found_by(exported({{"out", columns}}, {{"task", "obb"}}));
  ASSERT_EQ(boxes.size(), 2);
  const std::array<Point, 4> corners = boxes[0].corners();
  EXPECT_THAT(numbers_of({corners[0], corners[2]}), near({38.544F, 0.887F, 89.456F, 63.113F}));
  EXPECT_EQ(boxes[1].score, 0.8F);
  const Model rows =
      exported({{"out", as_rows({{32, 32, 40, 4, 0.9, 0, eighth}})}}, {{"task", "obb"}, {"end2end", "True"}});
  EXPECT_EQ(found_by(rows).at(0), boxes[0]);
  EXPECT_THAT(error_of([&] { found_by(rows, {.merge = "weighted"}); }), HasSubstr("rotated boxes cannot be averaged"));
}

TEST(Ultralytics, MasksAreSumsOfPrototypesInsideTheirBoxes) {
  // The first prototype is the place across the input, and the second is 1.
  std::vector<double> planes(512, 1);
  for (int i = 0; i < 256; ++i) planes[i] = (4 * (i % 16)) + 2;
  const Tensor prototypes = floats({1, 2, 16, 16}, planes);
  for (const Model& model :
       {exported({{"out", as_columns({{20.1, 30, 10, 20, 0.8, 1, -23}})}, {"protos", prototypes}},
                 {{"task", "segment"}}),
        exported({{"protos", prototypes}, {"out", as_rows({{15.1, 20, 25.1, 40, 0.8, 0, 1, -23}})}},
                 {{"task", "segment"}, {"end2end", "True"}})}) {
    const Region thing = found_by(model).at(0);
    const io::RunLengths runs = io::run_lengths(thing, thing.mask.value());
    EXPECT_EQ(runs.size, (Size{128, 64}));
    // Columns 46 to 49, and rows 8 to 47.
    EXPECT_THAT(runs.counts, ElementsAre((46 * 64) + 8, 40, 24, 40, 24, 40, 24, 40, 16 + (78 * 64)));
  }
}

TEST(Ultralytics, ADecoderThatContradictsTheMetadataIsRefused) {
  const Record columns{{"out", Tensor::of(DType::f32, {1, 56, 84}, {0})}};
  const auto error = [&](const Metadata& metadata, const std::string& decoder) {
    return error_of([&] { found_by(exported(columns, metadata), {.decoder = decoder}); });
  };
  EXPECT_THAT(error({{"task", "pose"}, {"kpt_shape", "[17, 3]"}}, "yolov8"),
              HasSubstr("for the task 'pose'; leave 'decoder' out"));
  EXPECT_THAT(error({{"task", "detect"}}, "yolox"), HasSubstr("would misread"));
  EXPECT_THAT(error({{"task", "detect"}, {"end2end", "True"}}, "yolov8"), HasSubstr("end-to-end"));
  EXPECT_EQ(error({{"task", "detect"}}, "yolov8"), "no error");
  EXPECT_THAT(error({{"task", "pose"}}, ""), HasSubstr("'kpt_shape'"));
  EXPECT_THAT(error({{"task", "pose"}, {"kpt_shape", "[18, 3]"}}, ""), HasSubstr("54 more for each box"));
  EXPECT_THAT(error({{"task", "segment"}}, ""), HasSubstr("prototypes"));
  EXPECT_THAT(error({{"task", "classify"}}, ""), HasSubstr("use classify"));
  EXPECT_THAT(error({{"task", "detect"}, {"head", "RTDETRDecoder"}}, "boxes"), HasSubstr("would misread"));
  EXPECT_THAT(error({{"task", "depth"}}, ""), HasSubstr("no built-in decoder"));
  EXPECT_THAT(error_of([&] { found_by(model_giving({64, 64}, columns)); }), HasSubstr("'decoder' is missing"));
}

}
}
