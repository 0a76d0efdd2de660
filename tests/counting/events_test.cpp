#include <filesystem>

#include "scenes.hpp"
#include "skerry/expr.hpp"
#include "skerry/files.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Value lives(const Value& tracks) { return events(tracks); }

/// As in "3: new 1", with the frame and the id.
std::vector<std::string> told(const Frames& outputs) {
  std::vector<std::string> lines;
  for (std::size_t frame = 0; frame < outputs.size(); ++frame)
    for (const Data& entry : outputs[frame].empty() ? List() : outputs[frame].list())
      lines.push_back(std::to_string(frame) + ": " + entry["event"].object().get<std::string>() + " " +
                      std::to_string(entry["region"].region().id.value()));
  return lines;
}

Region scored(Region region, float score, const std::string& label = "") {
  region.score = score;
  region.label = label;
  region.lifetime = 0.25;
  return region;
}

TEST(Events, TellATracksLifeInTheSourcesTime) {
  Region led = predicted(person(1, 50, 200));
  led.age = -0.1;
  Frames frames{Regions{led},
                Regions{scored(person(1, 60, 200), 0.6F, "cat")},
                Regions{scored(person(1, 70, 200), 0.9F, "cat")},
                Regions{},
                Regions{scored(person(1, 80, 200), 0.7F, "dog")},
                Regions{predicted(scored(person(1, 90, 200), 0.7F, "dog"))}};
  frames.insert(frames.end(), 6, Regions{});
  const Frames outputs = run_on(frames, lives, {.start = 100});
  ASSERT_THAT(told(outputs), ElementsAre("1: new 1", "9: end 1"));
  EXPECT_EQ(outputs[1].list()[0]["event"].object().json(), "\"new\"");
  EXPECT_TRUE(outputs[1].list()[0]["end"].empty());
  const Data& end = outputs[9].list()[0];
  EXPECT_EQ(end["region"].region().label, "dog");
  EXPECT_EQ(end["region"].region().center().x, 80);
  EXPECT_DOUBLE_EQ(number_in(end["start"]), 100.1);
  EXPECT_DOUBLE_EQ(number_in(end["end"]), 100.4);
  EXPECT_FLOAT_EQ(number_in(end["score"]), 0.9);
}

TEST(Events, SkippedListsEndNothingButAFilesLastFrameEndsAll) {
  Frames frames{Regions{person(2, 0, 0), person(1, 0, 0)}};
  frames.insert(frames.end(), 30, Data());
  frames.insert(frames.end(), {Regions{person(2, 0, 0)}, Regions{person(1, 0, 0), person(3, 0, 0)}, Data()});
  const Frames outputs = run_on(frames, lives);
  EXPECT_THAT(told(outputs), ElementsAre("0: new 2", "0: new 1", "32: new 3", "33: end 1", "33: end 2", "33: end 3"));
  EXPECT_TRUE(outputs[5].empty());
  EXPECT_THAT(told(run_on(frames, lives, {.live = true})), ElementsAre("0: new 2", "0: new 1", "32: new 3"));
}

TEST(Events, AnExpressionOnAFieldLeavesOutTheEntriesThatLackIt) {
  const Frames outputs =
      run_on({Regions{person(1, 0, 0)}, Regions{}, Regions{person(1, 0, 0)}},
             [](const Value& tracks) { return expr("life.end - life.start", {{"life", events(tracks)}}); });
  EXPECT_TRUE(outputs[0].list().at(0).empty());
  EXPECT_NEAR(number_in(outputs[2].list().at(0)), 0.2, 1e-9);
}

TEST(Events, AddUpTheVisitsToEachZone) {
  Frames frames;
  for (const float x : {50.F, 150.F, 50.F}) frames.insert(frames.end(), 21, Regions{person(1, x, 50)});
  frames.insert(frames.end(), 10, Regions{predicted(person(1, 50, 50))});
  const Frames outputs = run_on(frames, [](const Value& tracks) {
    return events(tracks, {{"left", numbers({4}, {0, 0, 100, 100})},
                           {"right", numbers({3, 2}, {100, 0, 200, 0, 150, 100})},
                           {"far", numbers({4}, {500, 0, 600, 100})}});
  });
  const Data& zones = outputs.back().list().at(0)["zones"];
  EXPECT_NEAR(number_in(zones["left"]), 4, 1e-6);
  EXPECT_NEAR(number_in(zones["right"]), 2, 1e-6);
  EXPECT_EQ(number_in(zones["far"]), 0);
}

TEST(Events, KeepACopyOfTheBestWholeDetectedPictureAndSaveItById) {
  const Frames tracks{Regions{scored(person(7, 10, 150), 0.99F), scored(person(8, 310, 150), 0.5F)},
                      Regions{scored(person(7, 50, 150), 0.6F), scored(person(9, 900, 150), 0.5F)},
                      Regions{scored(person(7, 90, 150), 0.8F)}, Regions{predicted(scored(person(7, 130, 150), 0.9F))},
                      Regions{scored(person(7, 170, 150), 0.7F)}};
  Frames pictures;
  for (unsigned seed = 0; seed < tracks.size(); ++seed) pictures.emplace_back(noise({}, {320, 240}, seed));
  const Value frame = input("frame");
  const Value in = input("tracks");
  const ScratchFolder folder;
  const std::unique_ptr<Sink> sink = save("life", folder / "{id}.png");
  std::map<std::int64_t, Data> best;
  for (const Result& result : compile({{frame, in}, {events(in, {}, frame).named("life")}})
                                  .stream(std::vector<Feed>{{filmed(pictures), filmed(tracks)}})) {
    sink->write(result);
    for (const Data& entry : result["life"].list()) best[entry["region"].region().id.value()] = entry["picture"];
  }
  sink->finish();
  ASSERT_EQ(best[7].image().size(), (Size{40, 100}));
  EXPECT_EQ(best[7].image().row(0)[0], pictures[2].image().row(50)[3 * 70]);
  EXPECT_EQ(best[7].image().row(99)[119], pictures[2].image().row(149)[(3 * 70) + 119]);
  EXPECT_NE(best[7].image().owner(), pictures[2].image().owner());
  EXPECT_EQ(best[8].image().size(), (Size{30, 100}));
  EXPECT_TRUE(best[9].empty());
  EXPECT_EQ(open(folder / "7.png")->read().value().data.image().size(), (Size{40, 100}));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / ""), {}), 2);
}

TEST(Events, EndEveryTrackOnACameraOnceItHasGone) {
  Frames frames;
  for (int frame = 0; frame < 60; ++frame) {
    Regions regions;
    for (int i = 0; frame < 40 && i < 1000; ++i) regions.push_back(person((1000 * frame) + i, 0, 0));
    frames.emplace_back(regions);
  }
  std::size_t entries = 0;
  for (const Data& output : run_on(frames, lives, {.live = true})) entries += output.list().size();
  EXPECT_EQ(entries, 80'000);
}

TEST(Events, SayWhatIsWrong) {
  const Value tracks = input("tracks", Type::list(Type::region()));
  const Value zone = numbers({4}, {0, 0, 1, 1});
  EXPECT_THAT(error_of([&] { step("events", {tracks, {"zones", zone}}); }), HasSubstr("needs a name"));
  EXPECT_THAT(error_of([&] { events(tracks, {{"door", 1.0}}); }), HasSubstr("'zones.door' takes x1"));
  EXPECT_THAT(error_of([&] { events(tracks, {}, tracks); }), HasSubstr("takes the frame"));
  EXPECT_THAT(error_of([] { run_on({Regions{Region::of({0, 0, 1, 1})}}, lives); }), HasSubstr("put a track step"));
}

TEST(Stretches, AreGivenOnceTheyAreOver) {
  // Somebody is there (x), nobody is (.), or nobody looks (?), at 10 frames a second.
  Frames frames;
  for (const char state : std::string("xx.x?x....??x"))
    frames.push_back(state == '?' ? Data() : Data(state == 'x' ? Regions{person(1, 0, 0)} : Regions()));
  const auto found = [&](double gap) {
    std::vector<std::array<double, 3>> all;
    for (int frame = 0;
         const Data& over : run_on(frames, [&](const Value& tracks) { return stretches(tracks, gap); })) {
      for (const Data& entry : over.empty() ? List() : over.list())
        all.push_back(
            {1.0 * frame, std::round(10 * number_in(entry["start"])), std::round(10 * number_in(entry["end"]))});
      ++frame;
    }
    return all;
  };
  using Found = std::vector<std::array<double, 3>>;
  EXPECT_EQ(found(0), (Found{{2, 0, 1}, {6, 3, 5}, {12, 12, 12}}));
  EXPECT_EQ(found(0.25), (Found{{8, 0, 5}, {12, 12, 12}}));
}

}
}
