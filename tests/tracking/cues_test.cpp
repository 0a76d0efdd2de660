// What a tracker may know besides boxes: appearance, and the camera's motion.
#include <cmath>
#include <random>

#include "tracking/scenes.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Each region's class stands for who it is. With `appearance`, that reaches the tracker as a vector instead.
std::vector<std::set<std::int64_t>> ids_of_each(const Script& script, bool appearance, double lifetime = 1) {
  std::vector<Data> boxes;
  std::vector<Data> vectors;
  for (Regions regions : script.frames) {
    std::vector<double> rows(4 * regions.size(), 1);
    for (std::size_t index = 0; index < regions.size(); ++index)
      rows[(4 * index) + std::exchange(regions[index].class_id, {}).value_or(0)] = 9;
    vectors.emplace_back(Tensor::of(DType::f32, {std::ssize(regions), 4}, rows));
    boxes.emplace_back(regions);
  }
  const Value x = input("x");
  const Value looks = input("looks", Type::tensor(DType::f32, {any_size, 4}));
  const Value tracks = track(x, {.lifetime = lifetime, .appearance = appearance ? std::optional(looks) : std::nullopt});
  std::vector<std::set<std::int64_t>> ids(2);
  for (const Result& result :
       compile({{x, looks}, {tracks}}).stream({Feed{timed(boxes, script.times), timed(vectors, script.times)}}))
    for (std::size_t index = 0; const Region& region : result[tracks].regions())
      ids[script.frames[result.frame][index++].class_id.value_or(0)].insert(region.id.value_or(-1));
  return ids;
}

Region person(int who, double x) {
  Region region = walker(x, 0);
  region.class_id = who;
  return region;
}

TEST(Appearance, TellsTwoApartWhoMeetUnseenAndTurnBack) {
  const Script script = film(4, 10, [](double time) {
    const double distance = 10 + (80 * std::abs(time - 2));
    return std::abs(time - 2) < 0.35 ? Regions() : Regions{person(0, -distance), person(1, distance)};
  });
  EXPECT_THAT(ids_of_each(script, true), ElementsAre(ElementsAre(1), ElementsAre(2)));
  EXPECT_THAT(ids_of_each(script, false), Not(ElementsAre(ElementsAre(1), ElementsAre(2))));
}

TEST(Appearance, FindsSomebodyAgainFarAwayWithinTheLifetime) {
  // The first goes, another comes in the same place, and the first comes back elsewhere.
  const Script script = film(12, 5, [](double time) {
    if (time < 2) return Regions{person(0, 0)};
    return time > 4 && time < 6 ? Regions{person(1, 0)} : time > 10 ? Regions{person(0, 3000)} : Regions();
  });
  EXPECT_THAT(ids_of_each(script, true, 30), ElementsAre(ElementsAre(1), ElementsAre(2)));
  EXPECT_THAT(ids_of_each(script, true, 1), ElementsAre(ElementsAre(1, 3), ElementsAre(2)));
}

TEST(Appearance, TakesNobodyFurtherThanTheyCanHaveGone) {
  const Script script =
      film(4, 10, [](double time) { return time < 2 ? Regions{person(0, 600)} : Regions{person(0, 0)}; });
  EXPECT_THAT(ids_of_each(script, true).at(0), ElementsAre(1, 2));
}

TEST(Appearance, NeedsAVectorForEachRegion) {
  const Value x = input("x", Type::list(Type::region()));
  const auto with = [&](const Shape& shape) {
    return track(x, {.appearance = constant(Tensor::of(DType::f32, shape, {1}))});
  };
  EXPECT_THAT(error_of([&] { with({4}); }), HasSubstr("a vector for each region"));
  EXPECT_THAT(error_of([&] { compile({{x}, {with({3, 4})}})({Data(Regions{square(0, 0)})}); }),
              HasSubstr("3 vectors for 1 regions"));
}

TEST(Camera, ShowsInTheTracksThemselves) {
  // Eight stand in a row, as a shaking camera sees them. One is hidden while it pans by more than their spacing.
  const Script script = film(4, 15, [](double time) {
    const double pan = (25 * std::sin(9 * time)) + (150 * std::clamp(time - 2, 0.0, 0.8));
    Regions regions;
    for (int index = 0; index < 8; ++index)
      if (index != 3 || time < 2 || time > 2.8) regions.push_back(walker(pan + (100 * index), 7 * index));
    return regions;
  });
  const auto results = tracked(script, {.confirm = true});
  EXPECT_EQ(ids_in(results).size(), 8);
  for (std::int64_t id = 1; const Region& region : results.back()) EXPECT_EQ(region.id, id++);
}

TEST(Camera, IsMeasuredInTheFrames) {
  // The camera jerks over a wall of random tiles. Something small on it is detected on every third frame.
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::uint8_t> tiles(std::size_t{64} * 64);
  for (std::uint8_t& tile : tiles) tile = random() % 256;
  std::vector<Data> frames;
  std::vector<Data> found;
  std::vector<Point> places;
  for (int frame = 0; frame < 12; ++frame) {
    const int left = static_cast<int>(random() % 48);
    const int top = static_cast<int>(random() % 32);
    const Image picture(PixelFormat::of(Color::gray), {640, 480});
    for (int y = 0; y < 480; ++y)
      for (int x = 0; x < 640; ++x) picture.row<std::uint8_t>(y)[x] = tiles[((y + top) / 23 * 64) + ((x + left) / 29)];
    frames.emplace_back(picture);
    const Point place = places.emplace_back(300.F - left, 200.F - top);
    found.emplace_back(Regions{scored({place.x, place.y, place.x + 12, place.y + 12})});
  }
  const Value frame = input("frame");
  const Value boxes = input("boxes");
  const Value steady = track(every(boxes, 3), {.camera = frame});
  const Value blind = track(every(boxes, 3));
  std::vector<Regions> unaided;
  for (const Result& result :
       compile({{frame, boxes}, {steady, blind}}).stream({Feed{source_of(frames), source_of(found)}})) {
    const Region region = result[steady].regions().at(0);
    EXPECT_EQ(region.id, 1);
    EXPECT_NEAR(region.box().x1, places[result.frame].x, 1.5) << result.frame;
    EXPECT_NEAR(region.box().y1, places[result.frame].y, 1.5) << result.frame;
    unaided.push_back(result[blind].regions());
  }
  EXPECT_GT(ids_in(unaided).size(), 1);
}

TEST(Camera, MayBeGivenAsAMatrix) {
  const Value x = input("x");
  const Value zoom = constant(Tensor::of(DType::f64, {2, 3}, {2, 0, 10, 0, 2, 0}));
  const Value tracks = track(every(x, 2), {.camera = zoom});
  std::vector<Box> boxes;
  for (const Result& result : compile({{x}, {tracks}}).stream(source_of({Regions{square(100, 0)}, Regions()})))
    boxes.push_back(result[tracks].regions().at(0).box());
  EXPECT_NEAR(boxes.at(1).x1, 210, 1e-3);
  EXPECT_NEAR(boxes.at(1).y2, 80, 1e-3);
  const Value listed = input("listed", Type::list(Type::region()));
  EXPECT_THAT(error_of([&] { track(listed, {.camera = listed}); }), HasSubstr("'camera' takes the frame"));
}

}
}
