// Ids: that one thing keeps one, at any rate of detection.
#include <cmath>
#include <random>

#include "skerry/ops/inference.hpp"
#include "support/stub_model.hpp"
#include "tracking/scenes.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

TEST(Tracks, KeepTheirIdsWhenTheyCross) {
  std::vector<std::vector<Region>> frames;
  for (int frame = 0; frame <= 40; ++frame) frames.push_back({square(8.F * frame, 0), square(324 - (8.F * frame), 2)});
  for (const auto& regions : tracked(frames)) {
    EXPECT_EQ(regions.at(0).id, 1);
    EXPECT_EQ(regions.at(1).id, 2);
  }
}

TEST(Tracks, GoToAConfidentRegionFirstAndLiveOnDoubtfulOnes) {
  const auto results = tracked({{square(0, 0)}, {square(1, 0, 0.2F), square(8, 0)}, {square(12, 0, 0.2F)}});
  EXPECT_EQ(results[1][1].id, 1);
  EXPECT_EQ(results[1][0].id, 2);
  EXPECT_EQ(results[2][0].id, 1);
}

TEST(Tracks, AreHeldAndThenForgotten) {
  // A box that moves 5 pixels a frame goes unseen for 10 frames, which is 0.4 s.
  std::vector<std::vector<Region>> frames(31);
  for (int frame = 0; frame <= 30; ++frame)
    if (frame < 20 || frame == 30) frames[frame] = {square(5.F * frame, 0)};
  EXPECT_THAT(tracked(frames)[20], IsEmpty());
  EXPECT_EQ(tracked(frames)[30].at(0).id, 1);
  EXPECT_EQ(tracked(frames, {.lifetime = 0.3})[30].at(0).id, 2);
  const auto held = tracked(frames, {.hold = 0.2});
  EXPECT_NEAR(held[24].at(0).box().x1, 120, 2);
  EXPECT_THAT(held[25], IsEmpty());
  for (const int frame : {0, 19, 24, 30}) EXPECT_NEAR(held[frame].at(0).age.value(), frame / 25.0, 1e-5);
}

TEST(Tracks, CarryBoxesBetweenTheFramesOfADetector) {
  int runs = 0;
  const Model model = stub_model({.inputs = {{"in", Type::tensor(DType::f32, {1, 1, 50, 200})}},
                                  .outputs = {{"out", Type::tensor(DType::f32, {1, 6})}},
                                  .compute =
                                      [&](std::span<const Tensor> inputs) {
                                        ++runs;
                                        const double x = 3 * inputs[0].numbers()[0];
                                        return std::vector{Tensor::of(DType::f32, {1, 6}, {x, 0, x + 40, 40, 0.9, 0})};
                                      }},
                                 {.requests = 1});
  const Value x = input("x");
  const Value found = detect(model, x, {.decoder = "boxes", .every = 4});
  const Value followed = track(found);
  std::vector<Data> frames;
  frames.reserve(40);
  for (int index = 0; index < 40; ++index) frames.emplace_back(Tensor::of(DType::f32, {1, 1, 50, 200}, {1.0 * index}));
  for (const Result& result : compile({{x}, {found, followed}}).stream(source_of(frames))) {
    EXPECT_EQ(result[found].empty(), result.frame % 4 != 0);
    const Region region = result[followed].regions().at(0);
    EXPECT_EQ(region.id, 1);
    EXPECT_EQ(region.predicted, result.frame % 4 != 0);
    EXPECT_NEAR(region.box().x1, 3.0 * result.frame, result.frame < 16 ? 10 : 1);
  }
  EXPECT_EQ(runs, 10);
}

TEST(Tracks, HoldAtAnyRateAndAtUnevenTimes) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    const double rate = std::array{2.0, 3.0, 5.0, 12.5, 30.0}[seed % 5];
    const double unevenness = seed % 2 == 0 ? 0 : 0.6;
    // Three walk past one another, at up to 1.7 m/s, and the middle one is hidden for most of a second.
    const std::array speeds{between(60, 135), between(-135, -60), between(-40, 135)};
    const double hidden_at = between(2, 3);
    Script script;
    std::vector<std::vector<int>> who;
    double next = 0;
    while (next < 6) {
      const double time = script.times.emplace_back(next);
      next += (1 + between(-unevenness, unevenness)) / rate;
      Regions& regions = script.frames.emplace_back();
      who.emplace_back();
      for (int person = 0; person < 3; ++person) {
        if (person == 1 && time > hidden_at && time < hidden_at + 0.5) continue;
        regions.push_back(walker((speeds[person] * (time - 3)) + between(-2, 2), (60 * person) + between(-2, 2)));
        who.back().push_back(person);
      }
    }
    std::array<std::set<std::int64_t>, 3> ids;
    for (std::size_t frame = 0; const Regions& regions : tracked(script)) {
      for (std::size_t index = 0; index < regions.size(); ++index) ids[who[frame][index]].insert(*regions[index].id);
      ++frame;
    }
    EXPECT_THAT(ids, ElementsAre(ElementsAre(1), ElementsAre(2), ElementsAre(3))) << seed;
  }
}

TEST(Tracks, HoldThroughAStopOrATurnBetweenTwoDetections) {
  for (const double rate : {2, 5, 30})
    for (const double then : {0, -112}) {
      const auto place = [&](double time) { return time < 3 ? 112 * time : 336 + (then * (time - 3)); };
      const Script script = film(6, rate, [&](double time) { return Regions{walker(place(time), 0)}; });
      EXPECT_THAT(ids_in(tracked(script, {.confirm = true})), ElementsAre(1)) << rate << ' ' << then;
    }
}

TEST(Tracks, FollowCarsThatNeverOverlapTheirLastBox) {
  const Script script = film(8, 4, [](double time) {
    Regions cars;
    for (int car = 0; car < 3; ++car)
      if (const auto x = static_cast<float>(560 * (time - (2 * car))); x >= 0 && x < 2000)
        cars.push_back(scored({x, 0, x + 130, 60}));
    return cars;
  });
  EXPECT_THAT(ids_in(tracked(script)), ElementsAre(1, 2, 3));
}

TEST(Tracks, CatchUpWithSomethingFast) {
  const auto ids = [](double rate, const Box& box, double speed, float score) {
    const Script script = film(3, rate, [&](double time) {
      const auto x = static_cast<float>(speed * time);
      return Regions{scored({box.x1 + x, box.y1, box.x2 + x, box.y2}, score)};
    });
    return ids_in(tracked(script, {.confirm = true}));
  };
  EXPECT_THAT(ids(2, {0, 0, 40, 136}, 320, 0.6F), ElementsAre(1));
  EXPECT_THAT(ids(3, {0, 0, 90, 40}, 400, 0.9F), ElementsAre(1));
  EXPECT_THAT(ids(30, {0, 0, 12, 12}, 240, 0.9F), ElementsAre(1));
}

TEST(Tracks, DoNotPassFromOneWhoLeavesToOneWhoComesIn) {
  for (const double rate : {5, 10, 30}) {
    const Script script = film(5, rate, [](double time) {
      if (time < 2) return Regions{walker(112 * time, 0)};
      return time > 2.5 ? Regions{walker(224 - (112 * (time - 2.5)), 0)} : Regions();
    });
    EXPECT_THAT(ids_in(tracked(script)), ElementsAre(1, 2)) << rate;
  }
}

TEST(Tracks, CostLittleHoweverLongAgoTheyWereSeen) {
  Regions grid;
  for (int row = 0; row < 60; ++row)
    for (int column = 0; column < 60; ++column) grid.push_back(square(50.F * column, 50.F * row));
  EXPECT_THAT(ids_in(tracked(Script{{grid, grid}, {0, 60}})), SizeIs(grid.size()));
}

TEST(Tracks, HoldWhenABoxLosesItsLowerHalf) {
  for (const double rate : {2, 10, 30})
    for (const double seconds : {1 / rate, 2.0})
      for (const float score : {0.9F, 0.3F}) {
        const Script script = film(6, rate, [&](double time) {
          const auto x = static_cast<float>(30 * time);
          const bool hidden = time >= 2 && time < 2 + seconds - 0.01;
          return Regions{hidden ? scored({x, 0, x + 40, 65}, score) : walker(x, 0)};
        });
        EXPECT_THAT(ids_in(tracked(script, {.confirm = true})), ElementsAre(1))
            << rate << ' ' << seconds << ' ' << score;
      }
}

TEST(Tracks, HoldWhileTheFramesEdgesCutThem) {
  // A long car drives through a picture that is 432 high, so its box grows from a sliver, and shrinks to one.
  for (const double rate : {2.5, 12.5, 30.0})
    for (const double head_start : {0.0, 0.1, 0.2, 0.3}) {
      const Script script = film(4, rate, [&](double time) {
        const auto front = static_cast<float>(40 + (200 * (time + head_start)));
        return front > 710 ? Regions()
                           : Regions{scored({100, std::max(front - 310, 0.F), 270, std::min(front, 432.F)})};
      });
      EXPECT_THAT(ids_in(tracked(script)), ElementsAre(1)) << rate << ' ' << head_start;
    }
}

TEST(Tracks, GiveEveryRegionAtOnceInItsOrderUnlessTheyConfirm) {
  Regions regions{square(0, 0, 0.05F), square(100, 0), Region::of({200, 0, 240, 40}), square(101, 0)};
  regions[3].class_id = 7;
  for (const Regions& given : tracked({regions, regions, regions})) {
    ASSERT_THAT(given, SizeIs(4));
    for (std::size_t index = 0; index < given.size(); ++index) {
      EXPECT_EQ(given[index].id, index + 1);
      EXPECT_EQ(given[index].box(), regions[index].box());
      EXPECT_EQ(given[index].class_id, regions[index].class_id);
    }
  }
}

TEST(Tracks, SurviveAnyNumbers) {
  constexpr std::array odd{0.F, -1.F, 1e-30F, 1e9F, 3e38F, -3e38F, NAN, INFINITY, 5.F, 50.F, 60.F};
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const auto any = [&] { return odd[random() % odd.size()]; };
    Script script;
    for (int frame = 0; frame < 30; ++frame) {
      script.times.push_back(seed % 2 == 0 ? any() : frame / 10.0);
      Regions& regions = script.frames.emplace_back();
      for (int index = 0; index < 20; ++index) regions.push_back(scored({any(), any(), any(), any()}, any()));
    }
    for (std::size_t frame = 0; const Regions& given : tracked(script)) {
      EXPECT_THAT(given, SizeIs(std::ranges::count_if(script.frames[frame++], &Region::valid))) << seed;
      EXPECT_THAT(ids_in({given}), SizeIs(given.size())) << seed;
    }
    EXPECT_THAT(tracked(script, {.hold = 1, .confirm = true, .lead = 1}), SizeIs(30));
  }
}

}
}
