// Dwell time, speed, trails, and drawing the counts.
#include <cmath>
#include <random>

#include "scenes.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The seconds on the last frame, in a zone that ends at x = 100.
double last_dwell(const Frames& frames, double rate = 10) {
  const auto build = [](const Value& tracks) { return dwell(tracks, numbers({4}, {0, 0, 100, 300})); };
  return number_in(run_on(frames, build, {.rate = rate}).back().list().at(0)["seconds"]);
}

/// Two seconds inside, that many frames of `between`, and a second inside.
Frames interrupted(int count, const Data& between) {
  Frames frames(21, Regions{person(1, 90, 200)});
  frames.insert(frames.end(), count, between);
  frames.insert(frames.end(), 11, Regions{person(1, 90, 200)});
  return frames;
}

TEST(Dwell, GoesOnThroughAShortAbsenceAndStartsAgainAfterARealOne) {
  EXPECT_NEAR(last_dwell(interrupted(8, Regions{})), 3.9, 1e-6);
  EXPECT_NEAR(last_dwell(interrupted(50, Data())), 8.1, 1e-6);
  EXPECT_NEAR(last_dwell(interrupted(20, Regions{predicted(person(1, 150, 200))})), 5.1, 1e-6);
  EXPECT_NEAR(last_dwell(interrupted(2, Regions{person(1, 150, 200)})), 3.3, 1e-6);
  EXPECT_NEAR(last_dwell(interrupted(30, Regions{person(1, 102, 200)})), 3, 1e-6);
  EXPECT_NEAR(last_dwell(interrupted(30, Regions{person(1, 150, 200)})), 1, 1e-6);
}

TEST(Dwell, ListsOnlyThoseInside) {
  const Frames outputs = run_on({List{person(1, 50, 50), Data(), person(2, 150, 50), person(3, NAN, 50)}, Data()},
                                [](const Value& tracks) { return dwell(tracks, numbers({4}, {0, 0, 100, 300})); });
  ASSERT_EQ(outputs[0].list().size(), 1);
  EXPECT_EQ(outputs[0].list()[0]["region"].region().id, 1);
  EXPECT_TRUE(outputs[1].empty());
}

TEST(Dwell, ATrembleAtTheEdgeNeverRestartsIt) {
  for (const double rate : {2, 5, 10, 30}) {
    std::mt19937 random(static_cast<unsigned>(rate));
    Frames frames;
    for (int frame = 0; frame < 30 * rate; ++frame)
      frames.emplace_back(Regions{person(1, std::uniform_real_distribution<float>(90, 108)(random), 200)});
    frames.emplace_back(Regions{person(1, 95, 200)});
    EXPECT_GT(last_dwell(frames, rate), rate == 2 ? 15 : 27) << rate;
  }
}

/// A camera that looks along a road, with the horizon at y = 100.
Point pixel_of(double across, double along) {
  return {static_cast<float>(640 + (1000 * across / along)), static_cast<float>(100 + (6000 / along))};
}

Value road_speed(const Value& tracks) {
  std::vector<double> pixels;
  std::vector<double> ground;
  // In no order round the outline, and in a map's large coordinates.
  for (const auto& [across, along] : {std::pair{-4, 10}, {4, 30}, {4, 10}, {-3, 40}}) {
    pixels.insert(pixels.end(), {pixel_of(across, along).x, pixel_of(across, along).y});
    ground.insert(ground.end(), {500'000.0 + across, 5'700'000.0 + along});
  }
  return speed(tracks, numbers({4, 2}, pixels), numbers({4, 2}, ground));
}

TEST(Speed, IsSteadyUnderPerspectiveNoiseAndPredictions) {
  for (const int every : {1, 3, 15}) {
    std::mt19937 random(every);
    std::normal_distribution<float> noise(0, 1.5);
    Frames frames;
    for (int frame = 0; frame < 90; ++frame) {
      // 3 metres a second across, and 4 along.
      const auto [x, y] = pixel_of(-4 + (0.1 * frame), 22 - (4.0 * frame / 30));
      Regions regions{person(1, x + noise(random), y + noise(random)),
                      person(2, 600 + noise(random), 600 + noise(random))};
      if (frame == 45) regions[0] = person(1, x, y - 40, 60);
      if (frame % every != 0) regions = {predicted(person(1, 0, 700)), predicted(person(2, 0, 700))};
      frames.emplace_back(regions);
    }
    const Frames outputs = run_on(frames, road_speed, {.rate = 30});
    EXPECT_THAT(outputs[14].list(), IsEmpty());
    for (int frame = 15; frame < 90; ++frame) {
      ASSERT_EQ(outputs[frame].list().size(), 2);
      EXPECT_NEAR(number_in(outputs[frame].list()[0]["speed"]), 5, every == 15 ? 0.6 : 0.4) << every << " " << frame;
      EXPECT_LT(number_in(outputs[frame].list()[1]["speed"]), 0.25);
    }
  }
}

TEST(Speed, HasNoNumberBeyondTheHorizon) {
  const Frames frames(20, Regions{person(1, 640, 50), person(2, 640, 100), person(3, 640, 300)});
  const List last = run_on(frames, road_speed).back().list();
  ASSERT_EQ(last.size(), 1);
  EXPECT_EQ(last[0]["region"].region().id, 3);
}

TEST(Speed, RefusesPointsThatNoCameraGives) {
  const Value tracks = input("tracks", Type::list(Type::region()));
  const Value square = numbers({4, 2}, {0, 0, 9, 0, 9, 9, 0, 9});
  const auto error_for = [&](const std::vector<double>& ground) {
    return error_of([&] { speed(tracks, square, numbers({std::ssize(ground) / 2, 2}, ground)); });
  };
  EXPECT_THAT(error_for({0, 0, 1, 1, 2, 2, 0, 5}), HasSubstr("three points of 'ground' lie on one line"));
  EXPECT_THAT(error_for({0, 0, 0, 0, 0, 0, 0, 0}), HasSubstr("one line"));
  EXPECT_THAT(error_for({0, 0, 1, 0, 1, NAN, 0, 1}), HasSubstr("not finite"));
  EXPECT_THAT(error_for({0, 0, 1, 0, 0, 1, 1, 1}), HasSubstr("same order"));
  EXPECT_THAT(error_for({0, 0, 1, 0, 0, 1}), HasSubstr("four rows"));
  EXPECT_EQ(error_for({0, 1, 1, 1, 1, 0, 0, 0}), "no error");
}

TEST(Trails, HoldTheLastDetectionsAndThePresentPlace) {
  const Frames frames{Regions{person(1, 10, 200)}, Regions{person(1, 20, 200)}, Regions{predicted(person(1, 33, 200))},
                      Regions{person(1, 40, 200)}, Regions{predicted(person(1, 50, 200))}};
  const Frames outputs = run_on(frames, [](const Value& tracks) { return trails(tracks, {{"seconds", 0.2}}); });
  EXPECT_THAT(outputs.back().regions().at(0).points, ElementsAre(Point{20, 200}, Point{40, 200}, Point{50, 200}));
}

TEST(DrawCounts, ShowsEachTotalBesideItsOwnLineOrZone) {
  const Value canvas = constant(Tensor::of(DType::u8, {400, 600, 3}, {0}));
  const Value lines = numbers({3, 4}, {0, 200, 300, 200, 5, 5, 5, 5, NAN, 0, 1e30, 0});
  const Value zone = numbers({4}, {400, 100, 550, 350});
  const Frames frames{Regions{person(1, 100, 180)}, Regions{person(1, 100, 220)}, Data(), Regions{person(2, 450, 300)},
                      Regions{}};
  const Frames pictures = run_on(frames, [&](const Value& tracks) {
    return draw_counts(
        canvas,
        {{"lines", lines}, {"crossings", crossings(tracks, lines)}, {"zone", zone}, {"inside", dwell(tracks, zone)}});
  });
  const auto differ_in = [&](int first, int second, int left, int top) {
    for (int y = top; y < top + 200; ++y)
      if (!std::equal(pictures[first].image().row(y) + (3 * left), pictures[first].image().row(y) + (3 * (left + 300)),
                      pictures[second].image().row(y) + (3 * left)))
        return true;
    return false;
  };
  EXPECT_GT(pictures[0].image().row(200)[(3 * 20) + 2], 100);
  EXPECT_GT(pictures[0].image().row(350)[(3 * 500) + 1], 100);
  // Downwards is counted below the line, and the total stays.
  EXPECT_TRUE(differ_in(0, 1, 0, 200));
  EXPECT_FALSE(differ_in(0, 1, 0, 0));
  EXPECT_EQ(pictures[1], pictures[2]);
  EXPECT_TRUE(differ_in(2, 3, 300, 0));
  EXPECT_TRUE(differ_in(3, 4, 300, 0));
  EXPECT_TRUE(differ_in(2, 4, 300, 0));
  EXPECT_THAT(error_of([&] { draw_counts(canvas, {{"crossings", lines}}); }), HasSubstr("needs its 'lines'"));
  EXPECT_THAT(error_of([&] { draw_counts(canvas, {{"zone", zone}, {"inside", zone}}); }),
              HasSubstr("in_zone or dwell"));
}

}
}
