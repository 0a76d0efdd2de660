#include "helpers.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<float> corners_of(const Region& region) {
  const std::array<Point, 4> corners = region.corners();
  return numbers_of(std::vector(corners.begin(), corners.end()));
}

/// 20 wide and 40 high round 50, 50. Its second point is straight below its first.
Region subject() {
  Region region = Region::of({40, 30, 60, 70});
  region.score = 0.5F;
  region.id = 4;
  region.points = {{45, 40}, {45, 60}, {45, 40}};
  return region;
}

Region made_from_subject(const std::function<Value(const Value&)>& build) {
  return run_on(std::vector{subject()}, build).regions().at(0);
}

TEST(Align, GrowsSquaresAndTurnsAboutTheCentre) {
  const auto aligned = [](const AlignOptions& options) {
    return made_from_subject([&](Value in) { return align(in, options); });
  };
  EXPECT_THAT(corners_of(aligned({.scale = 2})), near({30, 10, 70, 10, 70, 90, 30, 90}));
  EXPECT_THAT(corners_of(aligned({.square = true})), near({30, 30, 70, 30, 70, 70, 30, 70}));
  const Region turned = aligned({.level = {{0, 1}}});
  EXPECT_THAT(corners_of(turned), near({70, 40, 70, 60, 30, 60, 30, 40}));
  EXPECT_EQ(turned.points, subject().points);
  EXPECT_EQ(turned.id, 4);
  EXPECT_THAT(corners_of(aligned({.level = {{0, 2}}})), near(corners_of(subject())))
      << "equal points give no direction";
  EXPECT_THAT(error_of([&] { aligned({.level = {{0, 3}}}); }), HasSubstr("no point 3"));
}

TEST(Align, TakesRowsOfBoxes) {
  const Data grown = run_on(floats({1, 4}, {2, 2, 4, 6}), [](Value rows) { return align(rows, {.scale = 2}); });
  EXPECT_EQ(grown.regions().at(0).box(), (Box{1, 0, 5, 8}));
}

TEST(Around, IsTurnedAsItsRegionIs) {
  const Region square =
      made_from_subject([](Value in) { return around(align(in, {.level = {{0, 1}}}), {.point = 1, .scale = 0.5}); });
  EXPECT_THAT(corners_of(square), near({50, 55, 50, 65, 40, 65, 40, 55}));
  EXPECT_EQ(square.score, 0.5F);
}

TEST(ToPoints, UndoesTheTurnOfItsRegion) {
  const Model model = model_giving({10, 10}, {{"out", floats({1, 6}, {0, 0, 1, 5, 10, -2})}});
  const Region marks = run_on(coordinates({100, 100}), [&](Value frame) {
                         const Model eyes = model_giving({4, 4}, {{"out", floats({1, 4}, {0, 0, 0, 1})}});
                         const Value face =
                             to_points(infer_each(eyes, frame, regions_of({40, 30, 60, 70})), {.units = "fraction"});
                         return to_points(infer_each(model, frame, align(face, {.level = {{0, 1}}})), {.values = 3});
                       }).regions()[0];
  EXPECT_THAT(numbers_of(marks.points), near({70, 40, 30, 50}));
  EXPECT_THAT(marks.point_depths, near({2, -4}));
}

TEST(ToPoints, KeepsItsRegionUnderALetterbox) {
  const Model model =
      model_giving({10, 10}, {{"out", floats({1, 3}, {0, 0, 0.5})}}, {.input = {{"preset", "ultralytics"}}});
  const Data marks = run_on(coordinates({100, 100}), [&](Value frame) {
    const Value boxes = constant(floats({2, 6}, {0, 0, 0, 0, 1, 1, 40, 30, 60, 80, 0.75, 3}));
    return to_points(infer_each(model, frame, boxes), {.values = 3, .third = "score"});
  });
  EXPECT_TRUE(marks.list().at(0).empty());
  const Region& region = marks.list().at(1).region();
  EXPECT_THAT(region, is_found({40, 30, 60, 80}, 0.75F, 3));
  EXPECT_THAT(numbers_of(region.points), near({25, 30}));
  EXPECT_THAT(region.point_scores, ElementsAre(0.5F));
}

TEST(ToPoints, FindsTheFrameBehindCropsThatWereChangedInPlace) {
  const Model model = model_giving({10, 10}, {{"out", floats({1, 2}, {5, 10})}});
  const auto point_after = [&](const char* op) {
    return numbers_of(
        run_on(coordinates({100, 100}),
               [&](Value frame) {
                 return to_points(infer_each(
                     model, step(op, {step("crop_each", {frame, {"regions", regions_of({40, 30, 60, 70})}})})));
               })
            .regions()
            .at(0)
            .points);
  };
  EXPECT_THAT(point_after("bitwise_not"), near({50, 70}));
  EXPECT_THAT(point_after("transpose"), near({20, 20})) << "in the picture that the model was given";
}

TEST(ToPoints, RefusesWhatItCannotPlace) {
  const Value frame = input("frame", Type::image({}));
  const Model odd = model_giving({4, 4}, {{"a", floats({1, 5}, {0})}, {"b", floats({1, 2}, {0})}});
  EXPECT_THAT(error_of([&] { to_points(infer(odd, frame)); }), HasSubstr("STEP.NAME"));
  EXPECT_THAT(error_of([&] { to_points(infer(odd, frame)["a"]); }), HasSubstr("1x5"));
  EXPECT_THAT(error_of([&] { to_points(input("x", floats({4}))); }), HasSubstr("fed an image"));
}

std::vector<double> mask_of(const Tensor& output, Size frame, const MaskOptions& options = {},
                            const ModelOptions& model = bgr) {
  const auto build = [&](Value in) {
    return to_mask(infer(model_giving({4, 4}, {{"out", output}}, model), in), options);
  };
  const Image mask = run_on(coordinates(frame), build).image();
  EXPECT_EQ(mask.type(), Type::image(PixelFormat::of(Color::gray, DType::f32), frame));
  return mask.tensor().numbers();
}

TEST(ToMask, ResamplesOneChannelLinearly) {
  const std::vector<double> ramp{0, 1, 3, 4, 0, 1, 3, 4};
  EXPECT_EQ(mask_of(floats({1, 2, 1, 2}, {9, 9, 0, 4}), {4, 2}, {.channel = 1}), ramp);
  EXPECT_EQ(mask_of(floats({1, 1, 2, 2}, {9, 0, 9, 4}), {4, 2}, {.channel = 1, .layout = "nhwc"}), ramp);
  EXPECT_EQ(mask_of(Tensor::of(DType::u8, {2, 1}, {0, 4}), {1, 4}), (std::vector<double>{0, 1, 3, 4}));
  EXPECT_THAT(error_of([] { mask_of(floats({1, 2, 2, 2}, {0}), {4, 4}); }), HasSubstr("'channel'"));
  EXPECT_THAT(error_of([] { mask_of(floats({1, 2, 2, 2}, {0}), {4, 4}, {.channel = 2}); }), HasSubstr("no channel 2"));
}

TEST(ToMask, FindsChannelsThatLieUnlikeThoseOfTheInput) {
  std::vector<double> pairs;
  for (int i = 0; i < 25; ++i) pairs.insert(pairs.end(), {1, 7});
  EXPECT_THAT(mask_of(floats({1, 5, 5, 2}, pairs), {2, 1}, {.channel = 1}), ElementsAre(7, 7));
}

TEST(ToMask, LeavesOutBarsAndIsZeroWhereTheModelDidNotLook) {
  const Tensor rows = floats({1, 1, 4, 1}, {1, 2, 3, 4});
  EXPECT_THAT(mask_of(rows, {4, 2}, {}, {.input = {{"preset", "ultralytics"}}}), ElementsAre(2, 2, 2, 2, 3, 3, 3, 3));
  EXPECT_THAT(mask_of(floats({1, 1, 1, 1}, {5}), {3, 1}, {}, {.input = {{"color", "bgr"}, {"fit", "center_crop"}}}),
              ElementsAre(0, 5, 0));
}

TEST(ToMask, FollowsATurnedRegion) {
  const Model model = model_giving({2, 2}, {{"out", floats({1, 1, 2, 2}, {1, 2, 3, 4})}});
  const Model eyes = model_giving({2, 2}, {{"out", floats({1, 4}, {0, 0, 0, 1})}});
  const Data mask = run_on(coordinates({3, 2}), [&](Value frame) {
    return to_mask(infer(model, frame, align(to_points(infer(eyes, frame, Box{0, 0, 2, 2})), {.level = {{0, 1}}})));
  });
  EXPECT_THAT(mask.image().tensor().numbers(), ElementsAre(3, 1, 0, 4, 2, 0));
}

}
}
