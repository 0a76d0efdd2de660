#include <cmath>

#include "helpers.hpp"
#include "skerry/files.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/ops/regions.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/pipeline.hpp"
#include "support/stub_model.hpp"
#include "support/support.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// What `build` makes of an input that is given this data.
Data result(const Data& data, const std::function<Value(const Value&)>& build) {
  const Value in = input("in");
  return compile({{in}, {build(in)}}, {.backends = {"opencv"}})({data}).outputs()[0];
}

Region found(const Box& box, float score, int class_id = 0) {
  return {.map = Transform::onto(box), .score = score, .class_id = class_id};
}

Region with_points(std::vector<Point> points, const Box& box = {10, 10, 30, 50}) {
  return {.map = Transform::onto(box), .points = std::move(points)};
}

std::vector<float> scores_of(const Data& list) {
  std::vector<float> scores;
  for (const Data& entry : list.list()) scores.push_back(entry.empty() ? -1 : entry.region().score.value_or(-2));
  return scores;
}

Value numbers(DType dtype, const Shape& shape, const std::vector<double>& values) {
  return constant(Tensor::of(dtype, shape, values));
}

Model model_giving(const Tensor& output) {
  return stub_model({.inputs = {{"image", Type::tensor(DType::f32, {1, 3, 8, 16})}},
                     .outputs = {{"out", output.type()}},
                     .compute = [output](std::span<const Tensor>) { return std::vector{output}; }},
                    {.input = {{"color", "bgr"}}});
}

const Image frame = noise(PixelFormat::of(Color::bgr), {160, 80});
const std::vector<Region> three{found({0, 0, 10, 10}, 0.5F), found({1, 0, 11, 10}, 0.75F),
                                found({0, 0, 10, 10}, 0.25F, 1)};

TEST(Nms, SuppressesWithinAClassOrAcrossAll) {
  EXPECT_THAT(scores_of(result(three, [](Value in) { return nms({in}); })), ElementsAre(0.75, 0.25));
  EXPECT_THAT(scores_of(result(three, [](Value in) { return nms({in}, 0.5, true); })), ElementsAre(0.75));
  EXPECT_THAT(scores_of(result(three, [](Value in) { return nms({in}, 0.82); })), ElementsAre(0.75, 0.5, 0.25));
  EXPECT_THAT(scores_of(result(three, [](Value in) { return nms({in}, 0.82, false, 2); })), ElementsAre(0.75, 0.5));
}

TEST(Nms, JoinsListsAndRowsAndLeavesOutWhatIsSkipped) {
  const Value rows = numbers(DType::f32, {3, 6}, {0, 0, 10, 10, 1, 1, 50, 50, 50, 60, 1, 0, 20, 0, 30, 5, NAN, 0});
  EXPECT_THAT(scores_of(result(three, [&](Value in) { return nms({in, pick(in, 7), rows}); })), ElementsAre(1, 0.75));
  EXPECT_TRUE(result(three, [](Value in) { return nms({pick(in, 7)}); }).empty());
}

TEST(Nms, RotatedRegionsOverlapByTheirTrueAreas) {
  // The diamond is half of the square, and the two have the same bounds. The second diamond is mirrored.
  for (const Transform& diamond : {Transform{{5, -5, 5, 5, 5, 0, 0, 0, 1}}, Transform{{-5, 5, 5, 5, 5, 0, 0, 0, 1}}}) {
    const std::vector<Region> both{found({0, 0, 10, 10}, 0.5F), {.map = diamond, .score = 1, .class_id = 0}};
    EXPECT_THAT(scores_of(result(both, [](Value in) { return nms({in}, 0.51); })), ElementsAre(1, 0.5));
    EXPECT_THAT(scores_of(result(both, [](Value in) { return nms({in}, 0.49); })), ElementsAre(1));
  }
}

TEST(Nms, MayCompareRotatedRegionsAsIfUpright) {
  const std::vector<Region> cross{found({0, 4, 10, 6}, 0.5F), {.map = {{0, -2, 6, 10, 0, 0, 0, 0, 1}}, .score = 1}};
  EXPECT_THAT(scores_of(result(cross, [](Value in) { return nms({in}, 0.2, true); })), ElementsAre(1, 0.5));
  EXPECT_THAT(scores_of(result(cross, [](Value in) { return nms({in}, 0.9, true, {}, true); })), ElementsAre(1));
}

TEST(Nms, FindsOverlapsAmongManyRotatedRegionsOfAllSizes) {
  // Each diamond has a twin to its right, and a large one covers them all without suppressing any.
  const auto diamond = [](double x, double y, double side, float score) {
    return Region{.map = {{side, -side, x, side, side, y, 0, 0, 1}}, .score = score};
  };
  std::vector<Region> regions{diamond(1000, -1000, 2000, 1), diamond(1100, -1000, 2000, 0.25F)};
  for (int row = 0; row < 100; ++row)
    for (int column = 0; column < 100; ++column) {
      const double side = 1 + (column % 7);
      regions.push_back(diamond(20 * column, 20 * row, side, 0.5F));
      regions.push_back(diamond((20 * column) + (side / 4), 20 * row, side, 0.25F));
    }
  const std::vector<float> scores = scores_of(result(regions, [](Value in) { return nms({in}); }));
  EXPECT_EQ(scores.size(), 10001);
  EXPECT_EQ(scores.back(), 0.5);
}

TEST(Take, KeepsEntriesByAMaskOrByIndices) {
  const auto taken = [](const Value& at) { return result(three, [&](Value in) { return take(in, at); }); };
  const Value mask = numbers(DType::boolean, {3}, {1, 0, 1});
  EXPECT_THAT(scores_of(taken(mask)), ElementsAre(0.5, 0.25));
  EXPECT_THAT(scores_of(taken(split_batch(mask))), ElementsAre(0.5, 0.25));
  EXPECT_THAT(scores_of(taken(numbers(DType::i64, {4}, {1, -1, 3, -4}))), ElementsAre(0.75, 0.25, -1, -1));
  EXPECT_EQ(taken(-2).region(), three[1]);
  EXPECT_TRUE(taken(3).empty());
  EXPECT_THAT(error_of([&] { taken(0.5); }), HasSubstr("0.5 is no whole number"));
  EXPECT_THAT(error_of([&] { taken(numbers(DType::boolean, {2}, {1})); }), HasSubstr("3 entries, and 'at' 2"));
  EXPECT_THAT(error_of([] { result(three, [](Value in) { return take(in, in["score"]); }); }), HasSubstr("compare"));
}

TEST(Take, AModelsOutputKeepsItsRegion) {
  const Data marks = result(frame, [](Value in) {
    const Value boxes = numbers(DType::f32, {2, 4}, {0, 0, 16, 8, 100, 40, 132, 56});
    const Value raw = infer_each(model_giving(floats({1, 2}, {4, 2})), in, boxes);
    return to_points(take(raw, numbers(DType::boolean, {2}, {0, 1})));
  });
  ASSERT_EQ(marks.list().size(), 1);
  EXPECT_THAT(numbers_of(marks.regions()[0].points), near({108, 44}));
}

TEST(Take, CropsThatItHasReorderedAreNotSavedUnderOthersIds) {
  const Value in = input("in");
  const Value tracks = input("tracks");
  const Value crops = take(crop_each(in, tracks), numbers(DType::i64, {2}, {1, 0})).named("crops");
  const std::vector<Region> two{{.map = three[0].map, .id = 1}, {.map = three[1].map, .id = 2}};
  const Result taken = compile({{in, tracks}, {crops, tracks}}, {.backends = {"opencv"}})({frame, two});
  const ScratchFolder folder;
  EXPECT_THAT(error_of([&] { save("crops", folder / "{id}.png")->write(taken); }), HasSubstr("that take has chosen"));
}

TEST(Align, TurnsToAnAngleAndShiftsAlongTheNewAxes) {
  // The line points to the right, and is to point up: so the region's top faces right, and the shift goes there.
  const Region given = with_points({{0, 0}, {5, -3}, {5, 3}});
  const AlignOptions options{
      .scale = 2, .square = true, .level = {{0, 1}}, .more_level = {2}, .angle = 90, .shift = {{0, -0.5}}};
  const Region region = result(given, [&](Value in) { return align(in, options); }).region();
  EXPECT_THAT(numbers_of(region.corners()), near({80, -10, 80, 70, 0, 70, 0, -10}));
  EXPECT_THAT(error_of([&] { result(given, [](Value in) { return align(in, {.angle = 90}); }); }),
              HasSubstr("'level'"));
}

TEST(Align, ExtendsOneSideToAnAspect) {
  const auto box = [](double aspect) {
    return numbers_of(result(with_points({}), [&](Value in) { return align(in, {.aspect = aspect}); }).region().box());
  };
  EXPECT_THAT(box(0.75), near({5, 10, 35, 50}));
  EXPECT_THAT(box(0.25), near({10, -10, 30, 70}));
}

TEST(Around, TakesItsSizeFromASecondPoint) {
  const Data square =
      result(with_points({{20, 20}, {23, 24}}), [](Value in) { return around(in, {.scale = 2, .through = 1}); });
  EXPECT_THAT(numbers_of(square.region().box()), near({10, 10, 30, 30}));
}

TEST(Enclose, BoundsTheChosenPoints) {
  Region given = with_points({{0, 0}, {4, 4}, {3, 5}, {-1, 1}, {NAN, 90}});
  const auto enclosed = [&](const Params& options) {
    return result(given, [&](Value in) { return enclose(in, options); });
  };
  EXPECT_THAT(numbers_of(enclosed({}).region().box()), near({-1, 0, 4, 5}));
  EXPECT_THAT(numbers_of(enclosed({{"points", std::vector<double>{1, 2}}}).region().box()), near({3, 4, 4, 5}));
  EXPECT_THAT(numbers_of(enclosed({{"level", std::vector<double>{0, 1}}}).region().corners()),
              near({0, 0, 4, 4, 3, 5, -1, 1}));
  EXPECT_TRUE(enclosed({{"points", 1}}).empty());
  EXPECT_THAT(error_of([&] { enclosed({{"points", 5}}); }), HasSubstr("there is no point 5"));
  EXPECT_THAT(error_of([&] { enclosed({{"score", 0.5}}); }), HasSubstr("have no scores"));
  given.point_scores = {1, 0.5, 0, 0, 1};
  EXPECT_THAT(numbers_of(enclosed({{"score", 0.5}}).region().box()), near({0, 0, 4, 4}));
  EXPECT_TRUE(enclosed({{"score", 2}}).empty());
}

TEST(KeepPoints, KeepsTheirScoresToo) {
  Region given = with_points({{1, 2}, {3, 4}, {5, 6}});
  given.point_scores = {0.25, 0.5, 1};
  const Region region = result(given, [](Value in) { return keep_points(in, {2, 0}); }).region();
  EXPECT_THAT(numbers_of(region.points), near({5, 6, 1, 2}));
  EXPECT_THAT(region.point_scores, ElementsAre(1, 0.25));
  EXPECT_TRUE(region.point_depths.empty());
}

TEST(Field, ReadsARegion) {
  const Region given{.map = {{0, -4, 10, 2, 0, 20, 0, 0, 1}}, .score = 0.5, .class_id = 3, .points = {{1, 2}, {3, 4}}};
  const auto field = [&](const char* name) { return result(given, [&](Value in) { return in[name]; }); };
  EXPECT_EQ(field("score").tensor(), floats({}, {0.5}));
  EXPECT_EQ(field("class").tensor(), Tensor::of(DType::i64, {}, {3}));
  EXPECT_EQ(field("box").tensor(), floats({4}, {6, 20, 10, 22}));
  EXPECT_EQ(field("corners").tensor(), floats({4, 2}, {10, 20, 10, 22, 6, 22, 6, 20}));
  EXPECT_EQ(field("center").tensor(), floats({2}, {8, 21}));
  EXPECT_EQ(field("width").tensor(), floats({}, {2}));
  EXPECT_EQ(field("height").tensor(), floats({}, {4}));
  EXPECT_THAT(field("angle").tensor().numbers(), near({90}));
  EXPECT_EQ(field("points").tensor(), floats({2, 2}, {1, 2, 3, 4}));
  EXPECT_TRUE(field("id").empty());
  EXPECT_TRUE(field("point_scores").empty());
  EXPECT_THAT(error_of([&] { field("scor"); }), HasSubstr("a region has no field 'scor'; did you mean 'score'?"));
}

TEST(Field, ReadsClasses) {
  const auto field = [](const Classes& given, const char* name) {
    return result(given, [&](Value in) { return in[name]; });
  };
  const Classes given{{7, 0.75, "a"}, {2, 0.25, "b"}};
  EXPECT_EQ(field(given, "score").tensor(), floats({}, {0.75}));
  EXPECT_EQ(field(given, "class").tensor(), Tensor::of(DType::i64, {}, {7}));
  EXPECT_EQ(field(given, "classes").tensor(), Tensor::of(DType::i64, {2}, {7, 2}));
  EXPECT_EQ(field({}, "scores").tensor().shape(), Shape{0});
  EXPECT_TRUE(field({}, "score").empty());
}

TEST(Field, ANumberThatIsNoNameIsAPosition) {
  const Record outputs{{"448", floats({}, {5})}, {"0", floats({}, {6})}, {"x", floats({}, {7})}};
  const auto field = [&](const char* name) { return result(outputs, [&](Value in) { return in[name]; }).tensor(); };
  EXPECT_EQ(field("2"), floats({}, {7}));
  EXPECT_EQ(field("0"), floats({}, {6}));
  EXPECT_THAT(error_of([&] { field("3"); }), HasSubstr("there is no output '3'"));
}

TEST(SetFields, SetsEachEntryFromItsOwnNumbers) {
  const auto with_labels = [](const std::vector<std::string>& labels) {
    const Value scores = split_batch(numbers(DType::f32, {3, 1}, {1, NAN, 0}));
    const Value classes = split_batch(numbers(DType::boolean, {3}, {1, 0, 1}));
    return result(three, [&](Value in) { return set_fields(in, {{"score", scores}, {"class", classes}}, labels); });
  };
  const Data set = with_labels({"no", "yes"});
  EXPECT_THAT(scores_of(set), ElementsAre(1, -2, 0));
  EXPECT_EQ(set.regions()[0].class_id, 1);
  EXPECT_EQ(set.regions()[0].label, "yes");
  EXPECT_EQ(set.regions()[1].label, "no");
  EXPECT_THAT(error_of([&] { with_labels({"no"}); }), HasSubstr("'class' is 1, and there are 1 'labels'"));
}

TEST(SetFields, DoesNotRoundAScoreToAClass) {
  const auto with_class = [](double number) {
    return result(three[2], [&](Value in) { return set_fields(in, {{"class", numbers(DType::f64, {}, {number})}}); });
  };
  EXPECT_EQ(with_class(4).region().class_id, 4);
  EXPECT_FALSE(with_class(NAN).region().class_id);
  for (const double number : {0.75, 1e12})
    EXPECT_THAT(error_of([&] { with_class(number); }), HasSubstr("which is no class's number"));
}

TEST(SetFields, TakesTheBestOfClasses) {
  const Region region = result(frame, [](Value in) {
                          const Value classes = classify(model_giving(floats({1, 3}, {0, 0.25, 0.75})), in);
                          const Value box = numbers(DType::f32, {4}, {0, 0, 5, 5});
                          return set_fields(box, {{"class", classes}, {"score", classes}});
                        }).region();
  EXPECT_EQ(region.class_id, 2);
  EXPECT_EQ(region.score, 0.75);
}

TEST(SetFields, PointsAndTheirScoresStayOfOneLength) {
  Region given = with_points({{1, 2}});
  given.point_depths = {9};
  const Value points = numbers(DType::f32, {2, 2}, {5, 6, 7, 8});
  const Value scores = numbers(DType::f32, {2}, {0.5, 1});
  const auto set = [&](const std::vector<Argument>& fields) {
    return result(given, [&](Value in) { return set_fields(in, fields); }).region();
  };
  const Region region = set({{"point_scores", scores}, {"points", points}});
  EXPECT_THAT(numbers_of(region.points), near({5, 6, 7, 8}));
  EXPECT_THAT(region.point_scores, ElementsAre(0.5, 1));
  EXPECT_TRUE(region.point_depths.empty());
  EXPECT_THAT(error_of([&] { set({{"point_scores", scores}}); }), HasSubstr("1 points, and 'point_scores' 2"));
  EXPECT_THAT(error_of([&] { set({{"score", scores}}); }), HasSubstr("'score' takes one number"));
}

Region points_of(const Tensor& output, const PointsOptions& options) {
  return result(frame, [&](Value in) { return to_points(infer(model_giving(output), in), options); }).region();
}

TEST(ToPoints, ReadsYFirstAndLogits) {
  const Region region =
      points_of(floats({1, 3}, {2, 4, 0}), {.values = 3, .third = "score", .order = "yx", .sigmoid = true});
  EXPECT_THAT(numbers_of(region.points), near({40, 20}));
  EXPECT_THAT(region.point_scores, ElementsAre(0.5));
  EXPECT_THAT(error_of([] { points_of(floats({1, 3}, {0}), {.values = 3, .sigmoid = true}); }),
              HasSubstr("third: score"));
}

TEST(ToPoints, FindsTheCentresOfGaussiansBetweenCells) {
  const std::array<Point, 2> centres{{{5.3F, 1.8F}, {0, 3}}};
  std::vector<double> planar(64);
  std::vector<double> packed(64);
  for (int map = 0; map < 2; ++map)
    for (int y = 0; y < 4; ++y)
      for (int x = 0; x < 8; ++x) {
        const double value = std::exp(-(std::pow(x - centres[map].x, 2) + std::pow(y - centres[map].y, 2)) / 4);
        planar[(map * 32) + (y * 8) + x] = value;
        packed[(y * 16) + (x * 2) + map] = value;
      }
  planar[0] = NAN;
  const Region region = points_of(floats({1, 2, 4, 8}, planar), {.heatmaps = "nchw"});
  EXPECT_THAT(numbers_of(region.points), near({116, 46, 10, 70}));
  EXPECT_EQ(region.point_scores.at(1), 1);
  EXPECT_THAT(numbers_of(points_of(floats({1, 4, 8, 2}, packed), {.heatmaps = "nhwc", .corner = true}).points),
              near({106, 36, 0, 60}));
  EXPECT_THAT(error_of([] { points_of(floats({1, 4}, {0}), {.heatmaps = "nchw"}); }), HasSubstr("heat maps are"));
}

TEST(MatchGallery, GivesEachNameOnceByItsBestRow) {
  const Value gallery = numbers(DType::f32, {4, 2}, {0, 5, 0, 0, 2, 0, 30, 40});
  const auto matches = [&](const std::vector<double>& vector, const std::vector<std::string>& names, double score) {
    const Tensor given = floats({std::ssize(vector), 1}, vector);
    return result(given, [&](Value in) { return match_gallery(in, gallery, names, score, 5); }).classes();
  };
  const std::vector<std::string> names{"ann", "nobody", "bo", "ann"};
  EXPECT_EQ(matches({3, 4}, names, -1), (Classes{{0, 1, "ann"}, {2, 0.6F, "bo"}}));
  EXPECT_EQ(matches({3, 4}, {}, 0.7), (Classes{{3, 1, ""}, {0, 0.8F, ""}}));
  EXPECT_TRUE(matches({-3, -4}, names, 0).empty());
  EXPECT_TRUE(matches({0, 0}, names, -1).empty());
  EXPECT_THAT(error_of([&] { matches({1, 2, 3}, names, 0); }), HasSubstr("3 numbers, and the gallery's rows 2"));
  EXPECT_THAT(error_of([&] { matches({1, 2}, {"ann"}, 0); }), HasSubstr("4 rows, and there are 1 'names'"));
}

}
}
