// `confirm`: which tracks are believed, and under which class.
#include <random>

#include "tracking/scenes.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const TrackOptions confirming{.confirm = true};

Region of_class(Region region, int number, const std::string& label) {
  region.class_id = number;
  region.label = label;
  return region;
}

TEST(Confirm, TakesTwoGoodSightingsAndNumbersOnlyThose) {
  const Region unscored = Region::of({200, 0, 240, 40});
  const auto results = tracked({{square(500, 0, 1), unscored}, {unscored}, {unscored, square(0, 0)}, {square(0, 0)}},
                               {.hold = 1, .confirm = true});
  EXPECT_THAT(results[0], IsEmpty());
  EXPECT_EQ(results[1].at(0).first_box, unscored.box());
  ASSERT_THAT(results[2], SizeIs(1));
  EXPECT_EQ(results[2][0].id, 1);
  EXPECT_FALSE(results[2][0].first_box);
  EXPECT_NEAR(results[2][0].age.value_or(0), 0.08, 1e-5);
  ASSERT_THAT(results[3], SizeIs(2));
  EXPECT_EQ(results[3][0].id, 2);
  EXPECT_TRUE(results[3][1].predicted);
}

TEST(Confirm, BelievesADetectorThatFlickers) {
  std::vector<Regions> frames(12);
  for (std::size_t frame = 0; frame < frames.size(); frame += 2) frames[frame] = {square(0, 0)};
  EXPECT_THAT(ids_in(tracked(frames, confirming)), ElementsAre(1));
}

TEST(Confirm, NeverBelievesWeakBoxesAndSaysSo) {
  const Script script = film(5, 10, [](double) { return Regions{square(0, 0, 0.35F)}; });
  const Value x = input("x");
  std::vector<std::string> notes;
  for (const Result& result : compile({{x}, {track(x, confirming)}})
                                  .stream(timed({script.frames.begin(), script.frames.end()}, script.times),
                                          {.note = [&](const std::string& note) { notes.push_back(note); }}))
    EXPECT_THAT(result.outputs()[0].list(), IsEmpty());
  EXPECT_THAT(notes, ElementsAre(HasSubstr("lower `score`")));
  EXPECT_THAT(ids_in(tracked(script, {.confirm = true, .score = 0.35})), ElementsAre(1));
}

TEST(Confirm, KeepsATrackAliveOnWeakBoxes) {
  const Script script =
      film(6, 10, [](double time) { return Regions{walker(80 * time, 0, time > 1 && time < 5 ? 0.15F : 0.9F)}; });
  const auto results = tracked(script, confirming);
  for (const Regions& regions : std::span(results).subspan(1)) EXPECT_THAT(ids_in({regions}), ElementsAre(1));
}

TEST(Confirm, GivesTheSameAmongWeakClutter) {
  for (const double rate : {2, 10, 30}) {
    const auto people = [](double time) { return Regions{walker(100 * time, 0), walker(500 - (90 * time), 30)}; };
    std::mt19937 random(static_cast<unsigned>(rate));
    const auto cluttered = [&](double time) {
      Regions regions = people(time);
      for (int index = 0; index < 12; ++index)
        regions.push_back(walker(static_cast<double>(random() % 500), static_cast<double>(random() % 60),
                                 static_cast<float>(random() % 50) / 100));
      return regions;
    };
    EXPECT_EQ(tracked(film(5, rate, cluttered), confirming), tracked(film(5, rate, people), confirming)) << rate;
  }
}

TEST(Confirm, DoesNotLeaveAHiddenTrackOnClutter) {
  for (const double rate : {5, 10, 30}) {
    const Script script = film(5, rate, [](double time) {
      Regions regions{scored({170, 12, 215, 138}, 0.2F)};
      if (time < 1.55 || (time > 2.2 && time < 3)) regions.push_back(walker(112 * time, 0));
      return regions;
    });
    const auto results = tracked(script, confirming);
    EXPECT_THAT(ids_in(results), ElementsAre(1)) << rate;
    EXPECT_THAT(results.back(), IsEmpty()) << rate;
  }
}

TEST(Confirm, DropsATrackThatComesToDuplicateAnother) {
  const Script script = film(4, 10, [](double time) {
    return Regions{walker(50 * time, 0), walker((50 * time) + (time < 1 ? 15 : 2), 0, 0.7F)};
  });
  const auto results = tracked(script, confirming);
  EXPECT_THAT(results[9], SizeIs(2));
  EXPECT_THAT(ids_in({results.begin() + 20, results.end()}), ElementsAre(1));
}

TEST(Confirm, KeepsARiderAndTheBicycle) {
  const Regions both{of_class(scored({2, 0, 72, 130}), 0, "person"), of_class(scored({0, 54, 74, 134}), 1, "bicycle")};
  EXPECT_THAT(tracked(std::vector(10, both), confirming).back(), SizeIs(2));
}

TEST(Confirm, GivesOneTrackForOneThingThatIsReportedTwice) {
  for (const double rate : {2, 25}) {
    std::mt19937 random(static_cast<unsigned>(rate));
    const auto twice = [&](double time) {
      const auto y = static_cast<float>(100 * time);
      const auto score = [&] { return 0.55F + (static_cast<float>(random() % 40) / 100); };
      return Regions{of_class(scored({250, y, 370, y + 80}, score()), 2, "car"),
                     of_class(scored({254, y - 3, 372, y + 86}, score()), 7, "truck")};
    };
    EXPECT_THAT(ids_in(tracked(film(10, rate, twice), confirming)), ElementsAre(1)) << rate;
  }
}

TEST(Confirm, GivesOneTrackForSomebodyWhoseUpperBodyIsReportedToo) {
  const Script script = film(10, 10, [](double time) {
    const auto x = static_cast<float>(50 * time);
    return Regions{walker(x, 0), scored({x + 1, 0, x + 39, 70}, 0.8F)};
  });
  EXPECT_THAT(ids_in(tracked(script, confirming)), ElementsAre(1));
}

TEST(Confirm, DoesNotReviveALostTrackOnAnothersDouble) {
  // The second walks into the first and is gone. Then the first is reported twice.
  const Script script = film(3, 25, [](double time) {
    if (time < 1) return Regions{walker(0, 0), walker(100 - (100 * time), 0)};
    return time < 1.1 ? Regions{walker(0, 0)} : Regions{walker(0, 0), walker(-3, 0, 0.8F)};
  });
  EXPECT_THAT(tracked(script, confirming).back(), SizeIs(1));
}

TEST(Confirm, VotesOnTheClass) {
  const std::string seen = "ttccctctttt";
  std::vector<Regions> frames;
  for (const char name : seen) frames.push_back({of_class(square(0, 0), name, std::string(1, name))});
  const auto labels = [&](const TrackOptions& options) {
    std::string all;
    for (const Regions& regions : tracked(frames, options))
      for (const Region& region : regions) {
        all += region.label;
        EXPECT_EQ(region.class_id, region.label[0]);
        EXPECT_EQ(region.id, 1);
      }
    return all;
  };
  EXPECT_EQ(labels({}), seen);
  EXPECT_EQ(labels(confirming), "tttccccttt");
}

}
}
