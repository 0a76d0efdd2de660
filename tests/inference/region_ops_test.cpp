// The ops that choose, reshape, count and join regions.
#include <random>

#include "core/masks.hpp"
#include "helpers.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Regions = std::vector<Region>;

Value numbers(const Shape& shape, const std::vector<double>& values) { return constant(floats(shape, values)); }

Region person(std::int64_t id, float x, float y) {
  Region region = Region::of({x - 10, y - 40, x + 10, y});
  region.id = id;
  return region;
}

std::vector<std::int64_t> ids_of(const Data& regions) {
  std::vector<std::int64_t> ids;
  for (const Region& region : regions.regions()) ids.push_back(region.id.value());
  return ids;
}

TEST(RegionOps, FilterByClassScoreSizeAndAge) {
  Regions given{person(1, 0, 0), person(2, 0, 0), Region::of({0, 0, 100, 10})};
  given[0].label = "cat";
  given[0].score = 0.3F;
  given[1].class_id = 7;
  given[1].age = 2;
  given[2].id = 3;
  const auto kept = [&](const FilterRegionsOptions& filter) {
    return ids_of(run_on(given, [&](Value in) { return filter_regions(in, filter); }));
  };
  EXPECT_THAT(kept({.classes = {7}, .labels = {"cat"}}), ElementsAre(1, 2));
  EXPECT_THAT(kept({.score = 0.3}), ElementsAre(1));
  EXPECT_THAT(kept({.min_size = Size{21, 0}}), ElementsAre(3));
  EXPECT_THAT(kept({.max_size = Size{20, 40}}), ElementsAre(1, 2));
  EXPECT_THAT(kept({.min_age = 1}), ElementsAre(2));
}

TEST(RegionOps, AZoneMayBeHollowAndHoldsItsOutline) {
  const Regions given{person(1, 10, 50), person(2, 50, 50), person(3, 50, 100), person(4, 120, 80), person(5, 90, 110)};
  const Value cup = numbers({8, 2}, {0, 0, 20, 0, 20, 80, 80, 80, 80, 0, 100, 0, 100, 100, 0, 100});
  EXPECT_THAT(ids_of(run_on(given, [&](Value in) { return in_zone(in, cup); })), ElementsAre(1, 3));
  EXPECT_THAT(ids_of(run_on(given, [&](Value in) { return in_zone(in, numbers({4}, {40, 70, 95, 95}), "center"); })),
              ElementsAre(3, 5));
  EXPECT_THAT(error_of([&] { run_on(given, [&](Value in) { return in_zone(in, numbers({2, 2}, {0, 0, 1, 1})); }); }),
              HasSubstr("three or more rows"));
}

TEST(RegionOps, ACrossingCountsOnceAndOnlyOnTheLine) {
  // The first trembles on the line, goes over and comes back. The second passes beyond its end. The third jumps.
  std::vector<Data> frames;
  for (const float y : {90.F, 99.F, 101.F, 99.F, 100.F, 101.F, 110.F, 101.F, 99.F, 90.F})
    frames.emplace_back(Regions{person(1, 50, y), person(2, 120, y)});
  frames[0] = Regions{person(1, 50, 90), person(2, 120, 90), person(3, -50, 0)};
  frames.emplace_back(Regions{person(3, 150, 200)});
  const Value in = input("tracks");
  std::vector<std::vector<double>> events;
  for (const Result& result :
       compile({{in}, {crossings(in, numbers({4}, {0, 100, 100, 100}))}}).stream(source_of(frames)))
    for (const Data& event : result.outputs()[0].list())
      events.push_back({static_cast<double>(result.frame), static_cast<double>(event["region"].region().id.value()),
                        event["direction"].tensor().numbers()[0], event["count"].tensor().numbers()[0]});
  EXPECT_THAT(events, ElementsAre(ElementsAre(6, 1, 1, 1), ElementsAre(9, 1, -1, 1), ElementsAre(10, 3, 1, 2)));
}

TEST(RegionOps, ATrackThatStaysIsNewOnlyOnceHoweverManyPass) {
  std::vector<Data> frames;
  for (int frame = 0; frame < 25; ++frame) {
    Regions regions{person(0, 0, 0)};
    for (int i = 1; i <= 1000; ++i) regions.push_back(person((1000 * frame) + i, 0, 0));
    frames.emplace_back(regions);
  }
  const Value in = input("tracks");
  for (const Result& result : compile({{in}, {first_seen(in)}}).stream(source_of(frames)))
    EXPECT_EQ(result.outputs()[0].list().size(), result.frame == 0 ? 1001 : 1000);
  EXPECT_THAT(error_of([] { run_on(Regions{Region::of({0, 0, 1, 1})}, first_seen); }), HasSubstr("put a track step"));
}

TEST(RegionOps, RectifySamplesInPerspective) {
  Region plate = Region::of({0, 0, 1, 1});
  plate.points = {{180, 60}, {20, 20}, {20, 180}, {180, 140}};
  Region crossed = plate;
  std::swap(crossed.points[0], crossed.points[1]);
  const Value frame = input("frame");
  const Value in = input("plates");
  const Value flat = rectify(in, {1, 0, 3, 2});
  for (const std::string backend : {"halide", "opencv"}) {
    const Result result =
        compile({{frame, in}, {flat, to_tensor(frame, flat, {.size = Size{1, 1}, .color = Color::bgr})}},
                {.backends = {backend, "opencv"}})({coordinates({200, 200}), Regions{plate, crossed}});
    const std::array<Point, 4> corners = result[flat].list()[0].region().corners();
    EXPECT_THAT(numbers_of({corners.begin(), corners.end()}), near({20, 20, 180, 60, 180, 140, 20, 180}));
    EXPECT_TRUE(result[flat].list()[1].empty());
    // The middle is where the diagonals meet, two thirds of the way to the short side.
    const std::vector<double> middle = result.outputs()[1].list()[0].tensor().numbers();
    EXPECT_NEAR(middle[0], 20 + (160 * 2 / 3.0) - 0.5, 0.6);
    EXPECT_NEAR(middle[1], 99.5, 0.6);
  }
}

TEST(RegionOps, ATemplateIsFittedByLeastSquares) {
  // Upside down and twice as large, with errors that add 1/200 to the spread and so to the scale.
  Region face = Region::of({0, 0, 1, 1});
  face.points = {{101, 100}, {79, 100}, {81, 80}, {99, 80}};
  const auto aligned = [&](const std::vector<Point>& points) {
    return run_on(Regions{face}, [&](Value in) { return align_to_template(in, points, {20, 10}); }).regions();
  };
  const std::array<Point, 4> corners = aligned({{0, 0}, {10, 0}, {10, 10}, {0, 10}}).at(0).corners();
  EXPECT_THAT(numbers_of({corners[0], corners[2]}), near({100.05F, 100.05F, 59.85F, 79.95F}));
  EXPECT_THAT(aligned({{5, 5}, {5, 5}, {5, 5}, {5, 5}}), IsEmpty());
  EXPECT_THAT(error_of([&] { aligned({{0, 0}, {1, 1}}); }), HasSubstr("the template has 2 points, and the region 4"));
}

TEST(RegionOps, CtcReadsEachLayoutAndDictionary) {
  const auto read = [](const Shape& shape, const std::vector<double>& scores, std::vector<std::string> dictionary,
                       const CtcOptions& options = {}) {
    const Model model =
        model_giving({8, 8}, {{"out", floats(shape, scores)}}, {.labels = std::move(dictionary), .input = bgr.input});
    return run_on(coordinates({8, 8}), [&](Value frame) { return ctc(infer(model, frame), options); }).region();
  };
  // The best classes are 1, 1, 0, 1, 2 and 2.
  const std::vector<double> steps{0, 0.9, 0, 0, 0.1, 0, 1, 0, 0, 0, 0.6, 0, 0, 0, 0.3, 0, 0, 1};
  EXPECT_EQ(read({1, 6, 3}, steps, {"a", "b"}).label, "aab");
  EXPECT_NEAR(read({6, 1, 3}, steps, {"a", "b"}).score.value(), 0.6, 1e-6);
  EXPECT_EQ(read({6, 3}, steps, {"-", "a", "b"}).label, "aab");
  EXPECT_EQ(read({6, 3}, steps, {"a"}).label, "aa ");
  EXPECT_EQ(read({6, 3}, steps, {"a", "b"}, {.blank = "last"}).label, "bab");
  EXPECT_EQ(read({1, 3, 6}, {0, 0, 1, 0, 0, 0, 1, 1, 0, 1, 0, 0, 0, 0, 0, 0, 1, 1}, {"a", "b"}).label, "aab");
  EXPECT_NEAR(read({1, 3}, {0, std::log(8), 0}, {"a", "b"}, {.softmax = true}).score.value(), 0.8, 1e-6);
  EXPECT_THAT(error_of([&] { read({6, 3}, steps, {}); }), HasSubstr("has no dictionary"));
  EXPECT_THAT(error_of([&] { read({6, 3}, steps, std::vector<std::string>(9, "a")); }),
              HasSubstr("should give steps x 10"));
}

TEST(RegionOps, TilesCoverAnyPictureAndTheirPartsJoinAgain) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  for (int round = 0; round < 30; ++round) {
    const Size size{between(60, 400), between(60, 300)};
    const TileOptions options{{between(50, 150), between(50, 150)}, 0.2, round % 3 == 0};
    const Regions grid = run_on(Image({}, size), [&](Value frame) { return tiles(frame, options); }).regions();
    // Two neighbours of any size, as a faultless detector with masks would see them in each tile.
    const int seam = between(10, size.width - 10);
    const auto box = [](auto... sides) { return Box{static_cast<float>(sides)...}; };
    const std::array things{box(between(0, seam - 5), between(0, 20), seam, between(25, size.height)),
                            box(seam, between(0, 20), between(seam + 5, size.width), size.height)};
    Regions parts;
    for (int i = 0; i < std::ssize(grid); ++i) {
      const Box tile = grid[i].box();
      for (const Box& thing : things) {
        const Box part{std::max(tile.x1, thing.x1), std::max(tile.y1, thing.y1), std::min(tile.x2, thing.x2),
                       std::min(tile.y2, thing.y2)};
        if (part.width() <= 0 || part.height() <= 0) continue;
        parts.push_back({.map = Transform::onto(part), .score = between(30, 90) / 100.0F, .parent = i});
        paint_mask(parts.back(), size, [](Point) { return true; });
      }
    }
    const Value found = input("found");
    const Value cut = input("tiles");
    const Regions joined = compile({{found, cut}, {merge_tiles(found, cut)}})({parts, grid}).outputs()[0].regions();
    std::vector<std::vector<float>> boxes;
    for (const Region& region : joined) {
      boxes.push_back(numbers_of(region.box()));
      EXPECT_THAT(region.mask.value().tensor().numbers(), testing::Each(255));
    }
    EXPECT_THAT(boxes, testing::UnorderedElementsAre(near(numbers_of(things[0])), near(numbers_of(things[1]))))
        << round;
  }
}

}
}
