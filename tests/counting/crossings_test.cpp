// The line is y = 500 throughout, and a person is 100 high, so the default margin is 5.
#include <cmath>
#include <map>
#include <random>

#include "scenes.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

Value over_the_line(const Value& tracks) { return crossings(tracks, numbers({4}, {0, 500, 1000, 500})); }

/// The frame and the direction of each crossing. Two seconds without anybody follow the frames.
std::vector<std::pair<int, int>> counted(Frames frames) {
  frames.insert(frames.end(), 20, Regions{});
  std::vector<std::pair<int, int>> found;
  for (int frame = 0; const Data& output : run_on(frames, over_the_line)) {
    for (const Data& entry : output.empty() ? List() : output.list())
      found.emplace_back(frame, number_in(entry["direction"]));
    ++frame;
  }
  return found;
}

Data at(float y, float height = 100) { return Regions{person(1, 100, y, height)}; }
Data guessed(float y) { return Regions{predicted(person(1, 100, y))}; }

TEST(Crossings, ASteadyTrackIsCountedAtOnce) {
  EXPECT_THAT(counted({at(480), at(488), at(496), at(504), at(512)}), ElementsAre(Pair(4, 1)));
  EXPECT_THAT(counted({at(530), at(490)}), ElementsAre(Pair(1, -1)));
  EXPECT_THAT(counted({at(510), at(500), at(490)}), ElementsAre(Pair(2, -1)));
  // It comes in from the top of the picture, so its box grows.
  EXPECT_THAT(counted({at(420, 20), at(445, 45), at(470, 70), at(495, 95), at(520, 120)}), ElementsAre(Pair(4, 1)));
}

TEST(Crossings, ADoubtfulPositionWaitsForATrustedOne) {
  EXPECT_THAT(counted({at(470), at(490), guessed(510), at(494), at(494)}), IsEmpty());
  EXPECT_THAT(counted({at(470), at(490), guessed(510), at(530)}), ElementsAre(Pair(3, 1)));
  EXPECT_THAT(counted({at(490), at(490), at(520), at(490), at(490)}), IsEmpty());
  EXPECT_THAT(counted({at(490), at(490), at(520), at(521)}), ElementsAre(Pair(3, 1)));
  EXPECT_THAT(counted({at(520), at(520), at(480, 60), at(480, 60), at(480, 60), at(520), at(520)}), IsEmpty());
}

TEST(Crossings, ATrackThatEndsOverTheLineIsCountedAfterItsLifetime) {
  EXPECT_THAT(counted({at(470), at(490), guessed(510)}), ElementsAre(Pair(testing::AnyOf(13, 14), 1)));
  Region brief = predicted(person(1, 100, 510));
  brief.lifetime = 0.25;
  EXPECT_THAT(counted({at(470), at(490), Regions{brief}}), ElementsAre(Pair(6, 1)));

  Frames unseen{at(470), at(490), guessed(510)};
  unseen.insert(unseen.end(), 30, Data());
  unseen.push_back(at(490));
  EXPECT_THAT(counted(unseen), IsEmpty());
}

TEST(Crossings, ATrackThatBeginsTremblingOnTheLineIsNotCounted) {
  EXPECT_THAT(counted({at(492), at(508), at(492), at(508), at(492), at(508)}), IsEmpty());
  EXPECT_THAT(counted({at(492), at(508), at(524)}), ElementsAre(Pair(2, 1)));
}

TEST(Crossings, ALeadIsNoPlaceToStartFrom) {
  Region led = predicted(person(1, 100, 480));
  led.age = -0.2;
  EXPECT_THAT(counted({Regions{led}, at(510), at(520)}), IsEmpty());
}

/// The frame on which a track is confirmed.
Data confirmed(const Region& first, Region now, float age = 0.5) {
  now.first_box = first.box();
  now.age = age;
  return Regions{now};
}

TEST(Crossings, ATrackStartsFromWhereItWasFirstSeen) {
  const Data over = confirmed(person(1, 100, 475), person(1, 100, 525));
  EXPECT_THAT(counted({over, at(535)}), ElementsAre(Pair(0, 1)));
  // As `hold` repeats a list.
  EXPECT_THAT(counted({over, over, over}), ElementsAre(Pair(0, 1)));
  // The first box gives the motion that leads over the line.
  EXPECT_THAT(counted({confirmed(person(1, 100, 510), person(1, 100, 500), 0.1), at(490)}), ElementsAre(Pair(1, -1)));
  // It comes in from the top of the picture.
  EXPECT_THAT(counted({confirmed(person(1, 100, 300, 300), person(1, 100, 600, 600))}), ElementsAre(Pair(0, 1)));
}

TEST(Crossings, APartialOrTremblingFirstBoxAddsNothing) {
  EXPECT_THAT(counted({confirmed(person(1, 100, 480, 50), person(1, 100, 530)), at(560), at(590), at(620)}), IsEmpty());
  EXPECT_THAT(counted({confirmed(person(1, 100, 530), person(1, 100, 480, 50)), at(530)}), IsEmpty());
  EXPECT_THAT(counted({confirmed(person(1, 100, 492), person(1, 100, 508))}), IsEmpty());
}

TEST(Crossings, TheLeadUpToAConfirmationCountsOnce) {
  EXPECT_THAT(
      counted({guessed(470), guessed(490), guessed(510), confirmed(person(1, 100, 470), person(1, 100, 530), 0.3)}),
      ElementsAre(Pair(3, 1)));
  EXPECT_THAT(counted({Regions{predicted(person(1, 100, 480, 50))},
                       confirmed(person(1, 100, 480, 50), person(1, 100, 530), 0.1), at(530)}),
              IsEmpty());
}

TEST(Crossings, HiddenLegsDoNotCountSomebodyBack) {
  const Frames crossed{at(470), at(490), at(510), at(530), at(530), at(530)};
  const auto then = [&](const Frames& later, int times = 1) {
    Frames frames = crossed;
    frames.insert(frames.end(), times, at(480, 50));
    frames.insert(frames.end(), later.begin(), later.end());
    return counted(frames);
  };
  EXPECT_THAT(then({}), ElementsAre(Pair(2, 1)));
  EXPECT_THAT(then({Regions{predicted(person(1, 100, 440, 50))}}), ElementsAre(Pair(2, 1)));
  EXPECT_THAT(then({at(530), at(530)}, 100), ElementsAre(Pair(2, 1)));
  // They do walk back, and their legs stay hidden.
  EXPECT_THAT(then({at(460, 50), at(440, 50), at(420, 50)}, 20), ElementsAre(Pair(2, 1), Pair(27, -1)));
}

TEST(Crossings, ABoxThatChangesSizeAsItLeavesThePictureCounts) {
  // The picture ends at 520, and then at 460.
  EXPECT_THAT(counted({at(400), at(445), at(490), at(520, 85)}), ElementsAre(Pair(3, 1)));
  EXPECT_THAT(counted({at(660), at(600), at(540, 80), at(480, 20)}), ElementsAre(Pair(3, -1)));
  // It shrinks unevenly.
  EXPECT_THAT(counted({at(553, 103), at(544, 94), at(519, 69), at(514, 64), at(510, 60), at(489, 39), at(484, 34)}),
              ElementsAre(Pair(testing::_, -1)));
  // It sets off, and neither side stays.
  EXPECT_THAT(counted({at(420), at(420), at(515, 125)}), ElementsAre(Pair(testing::_, 1)));
  // A long stride has stretched the box just before.
  EXPECT_THAT(counted({at(420), at(420), at(470, 150), at(520, 120)}), ElementsAre(Pair(3, 1)));
}

TEST(Crossings, PredictionsCountOnlyUpToTheNextDetectionThatWasDue) {
  EXPECT_THAT(counted({at(460), at(470), guessed(480), guessed(490), guessed(500), guessed(510)}), IsEmpty());
  // An earlier miss does not make the detector slower.
  EXPECT_THAT(counted({at(430), at(440), guessed(450), guessed(460), at(470), guessed(490), guessed(510)}), IsEmpty());
  EXPECT_THAT(counted({at(460), guessed(460), guessed(460), at(490), guessed(500), guessed(510)}),
              ElementsAre(Pair(testing::_, 1)));
}

TEST(Crossings, StandingOnTheLineCountsNothing) {
  constexpr int people = 10;
  for (const float deviation : {2.F, 5.F, 7.F}) {
    std::mt19937 random(static_cast<unsigned>(deviation));
    std::normal_distribution<float> noise(0, deviation);
    Frames frames;
    for (int frame = 0; frame < 30 * 120; ++frame) {
      Regions regions;
      for (int id = 0; id < people; ++id) {
        const float feet = 500 + noise(random);
        regions.push_back(person(id, 100, feet, feet - 400 - noise(random)));
      }
      frames.emplace_back(regions);
    }
    const Frames outputs = run_on(frames, over_the_line, {.rate = 30});
    const auto has_crossing = [](const Data& output) { return !output.list().empty(); };
    // It takes a few detections to measure how much a box trembles.
    EXPECT_LE(std::ranges::count_if(outputs, has_crossing), deviation > 2 ? 1 : 0) << deviation;
  }
}

TEST(Crossings, BadRegionsAndLinesCountNothing) {
  const Frames frames{List{Data(), person(1, 100, 480), person(1, 100, 480), person(2, NAN, 480)},
                      List{person(1, 100, 520), Data(), person(2, 3e38F, -3e38F)}};
  const Frames outputs = run_on(frames, [](const Value& tracks) {
    return crossings(tracks, numbers({3, 4}, {NAN, 0, 1, 1, 100, 500, 100, 500, 0, 500, 1000, 500}));
  });
  ASSERT_EQ(outputs[1].list().size(), 1);
  EXPECT_EQ(number_in(outputs[1].list()[0]["line"]), 2);
}

/// One person's walk, and how the detector sees it.
struct Walk {
  /// Times and depths past the line, joined by straight stretches. The person is gone after the last.
  std::vector<std::pair<double, double>> waypoints;
  /// Each side of the box is off by up to this.
  double tremble = 0;
  /// The share of the detections in which the legs are hidden. No two follow one another.
  double faults = 0;
  /// No detections while the depth is less than this.
  double hidden_within = 0;

  double end() const { return waypoints.back().first; }
  void go(double depth, double speed) {
    waypoints.emplace_back(end() + (std::abs(depth - waypoints.back().second) / speed), depth);
  }
  void wait(double seconds) { waypoints.emplace_back(end() + seconds, waypoints.back().second); }
  double depth_at(double time) const {
    const auto next = std::ranges::upper_bound(waypoints, time, {}, &std::pair<double, double>::first);
    const auto [since, from] = *std::prev(next);
    return std::lerp(from, next->second, (time - since) / (next->first - since));
  }
};

/// Seeded walks at 30 frames a second, detected on every Nth and extrapolated between, as a tracker gives them.
class Walks : public testing::TestWithParam<int> {
 protected:
  static constexpr int people = 100;

  double between(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
  double pace() { return between(60, 120); }
  Walk approach() { return {.waypoints = {{0, between(-300, -200)}}}; }

  /// How many people were counted with each series of directions.
  std::map<std::vector<int>, int> outcomes(const std::function<Walk()>& make) {
    std::vector<Regions> scene;
    for (int id = 0; id < people; ++id) add(make(), id, scene);
    scene.resize(scene.size() + 40);
    std::vector<std::vector<int>> directions(people);
    for (const Data& output : run_on({scene.begin(), scene.end()}, over_the_line, {.rate = 30}))
      for (const Data& entry : output.list())
        directions[entry["region"].region().id.value()].push_back(static_cast<int>(number_in(entry["direction"])));
    std::map<std::vector<int>, int> tally;
    for (const std::vector<int>& series : directions) ++tally[series];
    return tally;
  }

  static auto all_are(const std::vector<int>& directions) { return ElementsAre(Pair(directions, people)); }

 private:
  void add(const Walk& walk, int id, std::vector<Regions>& scene) {
    double detected = 0;
    double velocity = 0;
    int detected_on = -1;
    bool faulty = true;
    for (int frame = 0; frame / 30.0 < walk.end(); ++frame) {
      if (frame == std::ssize(scene)) scene.emplace_back();
      const double depth = walk.depth_at(frame / 30.0);
      if (std::abs(depth) < walk.hidden_within) continue;
      if (frame % GetParam() != 0) {
        scene[frame].push_back(
            predicted(person(id, 100, static_cast<float>(detected + (velocity * (frame - detected_on))))));
        continue;
      }
      double feet = 500 + depth + between(-walk.tremble, walk.tremble);
      double head = 400 + depth + between(-walk.tremble, walk.tremble);
      faulty = !faulty && frame / 30.0 < walk.end() - 1 && between(0, 1) < walk.faults;
      if (faulty) feet -= between(25, 50);
      velocity = detected_on < 0 ? 0 : (feet - detected) / (frame - detected_on);
      detected = feet;
      detected_on = frame;
      scene[frame].push_back(person(id, 100, static_cast<float>(feet), static_cast<float>(feet - head)));
    }
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(Walks, TremblingOnTheLineCountsOnce) {
  const auto make = [&] {
    Walk walk = approach();
    walk.tremble = between(3, 15);
    walk.go(between(-3, 3), pace());
    walk.wait(between(1, 8));
    walk.go(200, pace());
    return walk;
  };
  EXPECT_THAT(outcomes(make), all_are({1}));
}

TEST_P(Walks, SwayingOnTheLineCountsOnce) {
  const auto make = [&] {
    Walk walk = approach();
    const double reach = between(7, 18);
    walk.go(-reach, pace());
    for (int sway = 0; sway < 8; ++sway) walk.go(sway % 2 == 0 ? reach : -reach, between(15, 60));
    walk.go(200, pace());
    return walk;
  };
  EXPECT_THAT(outcomes(make), all_are({1}));
}

TEST_P(Walks, HiddenLegsAddNothing) {
  const auto make = [&] {
    Walk walk = approach();
    walk.tremble = between(0, 3);
    walk.faults = 0.15;
    walk.go(between(10, 25), pace());
    walk.wait(between(2, 6));
    walk.go(200, pace());
    return walk;
  };
  EXPECT_THAT(outcomes(make), all_are({1}));
}

TEST_P(Walks, StoppingOrTurningShortOfTheLineCountsNothing) {
  const auto make = [&] {
    Walk walk = approach();
    walk.tremble = between(0, 4);
    walk.go(between(-10, -1), pace());
    if (between(0, 1) < 0.5) walk.wait(between(0.1, 4));
    walk.go(-200, pace());
    return walk;
  };
  EXPECT_THAT(outcomes(make), all_are({}));
}

TEST_P(Walks, GoingBackCountsEachTime) {
  const auto make = [&] {
    Walk walk = approach();
    walk.tremble = between(0, 8);
    for (const int side : {1, -1, 1, -1}) walk.go(side * between(100, 200), pace());
    return walk;
  };
  EXPECT_THAT(outcomes(make), all_are({1, -1, 1, -1}));
}

TEST_P(Walks, CrossingWhileHiddenCounts) {
  const auto make = [&] {
    Walk walk = approach();
    walk.tremble = between(0, 8);
    walk.hidden_within = between(10, 50);
    walk.go(200, pace());
    return walk;
  };
  EXPECT_THAT(outcomes(make), all_are({1}));
}

TEST_P(Walks, LeavingRightBehindTheLineCounts) {
  const auto make = [&] {
    Walk walk = approach();
    walk.tremble = between(0, 2);
    walk.go(between(18, 30), pace());
    return walk;
  };
  EXPECT_THAT(outcomes(make), all_are({1}));
}

INSTANTIATE_TEST_SUITE_P(DetectedEvery, Walks, testing::Values(1, 2, 3, 6, 10, 15), testing::PrintToStringParamName());

}
}
