#include "skerry/ops/rectangles.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "helpers.hpp"

namespace skerry::test {
namespace {

/// A box on a page that is turned clockwise about its corner.
Region tilted(const Box& box, double degrees) {
  const double cos = std::cos(degrees * std::numbers::pi / 180);
  const double sin = std::sin(degrees * std::numbers::pi / 180);
  return {.map = Transform{{cos, -sin, 0, sin, cos, 0, 0, 0, 1}} * Transform::onto(box)};
}

void expect_corners(const Region& region, const Region& wanted) {
  const auto diagonal = [](const Region& of) {
    return Box{of.corners()[0].x, of.corners()[0].y, of.corners()[2].x, of.corners()[2].y};
  };
  expect_near(diagonal(region), diagonal(wanted), 0.01F);
  EXPECT_NEAR(region.width(), wanted.width(), 0.01);
}

Data fitted(const Region& region) {
  return run_on(region, [](Value in) { return min_area_rect(in); });
}

TEST(MinAreaRect, HasTheWidthThatIsNearestToLevel) {
  for (const double degrees : {0, 5, -5, 40, -40}) {
    for (const Box& box : {Box{10, 20, 110, 40}, Box{10, 20, 30, 140}}) {
      const Region wanted = tilted(box, degrees);
      Region contour{.label = "kept", .points = {wanted.center(), {NAN, 0}}};
      for (const Point corner : wanted.corners()) contour.points.push_back(corner);
      const Region region = fitted(contour).region();
      expect_corners(region, wanted);
      EXPECT_EQ(region.label, "kept");
    }
  }
  EXPECT_TRUE(fitted({.points = {{0, 0}, {1, 1}, {2, 2}}}).empty());
}

TEST(MinAreaRect, PrefersAMaskToItsCentroid) {
  Region blob = Region::of({10, 10, 14, 13});
  blob.points = {{12, 11}};
  blob.mask = picture({4, 3}, {0, 255, 255, 255, 0, 255, 255, 255, 0, 0, 0, 0});
  expect_near(fitted(blob).region().box(), {11.5, 10.5, 13.5, 11.5});
}

TEST(ScoreByMean, CountsThePixelsInsideAndOnTheOutline) {
  const Image map = picture({3, 3}, {9, 1, 9, 1, 6, 1, 9, 1, 9}, DType::f32);
  const auto score = [&](const Region& region) {
    return run_on(region, map, [](Value in, Value of) { return score_by_mean(in, of); }).region().score;
  };
  EXPECT_EQ(score({.map = {{1, -1, 1.5, 1, 1, 0.5, 0, 0, 1}}}), 2);
  EXPECT_EQ(score(Region::of({0.5, 0.5, 1.5, 1.5})), 4.25);
  EXPECT_EQ(score(Region::of({-1e12, -5, 1, 2})), 5);
  EXPECT_EQ(score(Region::of({5, 0, 9, 2})), 0);
}

TEST(GrowRegions, MovesEachSideByTheSameDistance) {
  const auto grown = [](const GrowOptions& options) {
    return run_on(tilted({0, 0, 90, 10}, 30), [&](Value in) { return grow_regions(in, options); });
  };
  expect_corners(grown({.pixels = 1, .ratio = 2}).region(), tilted({-10, -10, 100, 20}, 30));
  EXPECT_TRUE(grown({.pixels = -6}).empty());
}

TEST(TurnRegions, TurnsOnlyThoseThatAreAskedFor) {
  const std::vector regions{Region::of({0, 0, 10, 30}), Region::of({0, 0, 30, 10})};
  const std::vector<Region> stood =
      run_on(regions, [](Value in) { return turn_regions(in, 90, {.taller_than = 1.5}); }).regions();
  EXPECT_THAT(stood[0].corners(), ElementsAre(Point{10, 0}, Point{10, 30}, Point{0, 30}, Point{0, 0}));
  EXPECT_EQ(stood[1], regions[1]);
  const List flags{Tensor::of(DType::boolean, {}, {0}), Tensor::of(DType::boolean, {}, {1})};
  const std::vector<Region> flipped = run_on(regions, flags, [](Value in, Value flag) {
                                        return turn_regions(in, -180, {.condition = flag});
                                      }).regions();
  EXPECT_EQ(flipped[0], regions[0]);
  EXPECT_EQ(flipped[1].corners()[0], (Point{30, 10}));
}

std::string order_of(const Data& regions, const char* by, bool reverse = false) {
  std::string labels;
  for (const Region& region : run_on(regions, [&](Value in) { return sort_regions(in, by, reverse); }).regions())
    labels += region.label;
  return labels;
}

TEST(SortRegions, PutsThoseWithoutTheAttributeLast) {
  const List regions{Region{.map = Transform::onto({0, 9, 9, 10}), .score = NAN, .label = "a", .id = 7},
                     Region{.map = Transform::onto({8, 0, 10, 8}), .score = 0.2F, .class_id = 5, .label = "b"}, Data(),
                     Region{.map = Transform::onto({1, 1, 2, 2}), .score = 0.9F, .class_id = 5, .label = "c", .id = 3}};
  for (const auto& [by, wanted] : {std::pair{"score", "cba"},
                                   {"area", "bac"},
                                   {"width", "abc"},
                                   {"height", "bac"},
                                   {"x", "cab"},
                                   {"y", "cba"},
                                   {"class", "bca"},
                                   {"id", "cab"}})
    EXPECT_EQ(order_of(regions, by), wanted) << by;
  EXPECT_EQ(order_of(regions, "score", true), "bca");
  EXPECT_EQ(order_of(List{}, "reading"), "");
}

TEST(SortRegions, ReadsATiltedPageLineByLine) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const double degrees : {0, 2, -5, 5, 10}) {
    for (const bool upright : {false, true}) {
      std::vector<Region> words;
      std::string wanted;
      for (int line = 0; line < 6; ++line) {
        for (auto x = 15 * (random() % 9); x < 900; x += 12) {
          const float top = (34.0F * line) + (random() % 3);
          const float left = std::exchange(x, x + 50 + (random() % 60));
          const Region word = tilted({left, top, static_cast<float>(x), top + 22}, degrees);
          words.push_back(upright ? Region::of(word.box()) : word);
          wanted += words.back().label = std::to_string(words.size()) + " ";
        }
      }
      std::ranges::shuffle(words, random);
      EXPECT_EQ(order_of(words, "reading"), wanted) << degrees << " " << upright;
    }
  }
}

TEST(SortRegions, TopLeftOrderAllowsTenPixels) {
  const auto at = [](float x, float y, const char* label) {
    return Region{.map = Transform::onto({x, y, x + 50, y + 30}), .label = label};
  };
  EXPECT_EQ(order_of(std::vector{at(100, 0, "b"), at(0, 9, "a"), at(100, 50, "c"), at(0, 60, "d")}, "top_left"),
            "abcd");
}

}
}
