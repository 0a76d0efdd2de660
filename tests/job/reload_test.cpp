// A running job that gets another pipeline.
#include <fmt/core.h>

#include <random>
#include <thread>

#include "api/pipeline_impl.hpp"
#include "serve/source_list.hpp"
#include "service_fixture.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using State = serve::SourceStatus::State;

std::string counting(const std::string& track = "", const std::string& tracks = "tracks", double margin = 0) {
  return fmt::format(R"(inputs: [frame]
steps:
  found: {{op: spot, in: frame}}
  {1}: {{op: track, in: found{0}}}
  crossed: {{op: crossings, in: {1}, lines: [[80, 120, 80, 0]], anchor: center, margin: {2}}}
  lives: {{op: events, in: {1}}}
outputs: [{1}, crossed, lives])",
                     track, tracks, margin);
}

class Reloading : public ServiceFixture {
 protected:
  /// Moves the spot over the line and back, and gives the `count` of the last crossing.
  int cross_and_return() {
    int count = 0;
    for (int step = -30; step <= 30; ++step)
      for (const Json line = show(110 - (3 * std::abs(step))); const Json& crossing : line["outputs"]["crossed"])
        count = crossing["count"];
    return count;
  }
};

TEST_F(Reloading, KeepsTracksAndCountsThoughTheTrackerIsSetOtherwise) {
  serve(counting(", confirm: true"), {{camera}});
  EXPECT_EQ(cross_and_return(), 1);
  reload(counting(", lifetime: 0.5"), {{camera}});
  const Json line = show(20);
  EXPECT_EQ(line["frame"], 61);
  EXPECT_GT(line["outputs"]["tracks"][0]["age"], 2);
  EXPECT_EQ(line["outputs"]["lives"], Json::array());
  EXPECT_EQ(cross_and_return(), 2);

  // The new lifetime holds: the track does not outlast 0.8 s without its spot.
  for (int frame = 0; frame < 20; ++frame) show(1000);
  EXPECT_EQ(show(20)["outputs"]["tracks"][0]["id"], 2);
}

TEST_F(Reloading, StartsAStepAgainThatHasChangedAndNoOther) {
  serve(counting(), {{camera}});
  cross_and_return();
  reload(counting("", "tracks", 0.01), {{camera}});
  EXPECT_EQ(show(20)["outputs"]["lives"], Json::array());
  EXPECT_EQ(cross_and_return(), 1);
}

TEST_F(Reloading, StartsAgainWhatGoesByTheIdsOfANewTracker) {
  serve(counting(), {{camera}});
  cross_and_return();
  reload(counting("", "others"), {{camera}});
  const Json outputs = show(110)["outputs"];
  EXPECT_EQ(outputs["others"][0]["age"], 0);
  EXPECT_EQ(outputs["crossed"], Json::array());
  EXPECT_EQ(outputs["lives"][0]["event"], "new");
}

TEST_F(Reloading, CountsANewTrackersIdsAsNewThings) {
  const auto tracked_by = [](const std::string& name) {
    return fmt::format(R"(inputs: [frame]
steps:
  found: {{op: spot, in: frame}}
  {0}: {{op: track, in: found}}
  inside: {{op: in_zone, in: {0}, zone: [0, 0, 160, 120]}}
outputs: [inside])",
                       name);
  };
  const auto count_after_some_frames = [&] {
    for (int frame = 0; frame < 3; ++frame) show(20);
    return Json::parse(service->status(true).sources[0].totals)[0]["count"];
  };
  serve(tracked_by("these"), {{camera}});
  EXPECT_EQ(count_after_some_frames(), 1);
  reload(tracked_by("these"), {{camera}});
  EXPECT_EQ(count_after_some_frames(), 1);
  reload(tracked_by("those"), {{camera}});
  EXPECT_EQ(count_after_some_frames(), 2);
}

TEST_F(Reloading, StartsAStepAgainThatIsGivenAnotherTracker) {
  const auto counting_of = [](const std::string& tracks) {
    return fmt::format(R"(inputs: [frame]
steps:
  found: {{op: spot, in: frame}}
  these: {{op: track, in: found}}
  those: {{op: track, in: found, lifetime: 9}}
  crossed: {{op: crossings, in: {}, lines: [[80, 120, 80, 0]], anchor: center}}
outputs: [these, those, crossed])",
                       tracks);
  };
  serve(counting_of("these"), {{camera}});
  cross_and_return();
  reload(counting_of("those"), {{camera}});
  EXPECT_EQ(cross_and_return(), 1);
}

TEST_F(Reloading, ShowsNoPictureOfTheOldPipelineAndLetsGoOfIt) {
  const std::string clip = video("clip.mp4", 2, 160);
  const std::string yaml = "inputs: [frame]\nsteps: {mean: {op: reduce_mean, in: frame}}\noutputs: [mean]";
  std::weak_ptr<Runtime> old;
  service.emplace(pipeline, std::vector<FeedSpec>(), JobOptions(), ServerOptions());
  service->reload([&] {
    const Pipeline first = pipeline_of(yaml);
    old = runtime_of(first);
    return Reload{first, {clip}};
  });
  ASSERT_TRUE(eventually([&] { return service->status(false).sources[0].state == State::ended; }));
  EXPECT_FALSE(snapshot(clip).empty());
  reload(yaml, {clip});
  EXPECT_TRUE(snapshot(clip).empty());
  EXPECT_TRUE(eventually([&] { return old.expired(); }));

  serve(counting(), {{camera}});
  cross_and_return();
  const serve::Event event = service->status(true).events[0];
  service->event_picture(event.number);
  reload(counting(), {{camera}});
  EXPECT_TRUE(snapshot().empty());
  EXPECT_THROW(service->event_picture(event.number), serve::NotFound);
  show(20);
  EXPECT_FALSE(snapshot().empty());
}

TEST_F(Reloading, OpensTwoCamerasAgainThatChangePlaces) {
  const auto feed = [](const std::string& first, const std::string& second) {
    FeedSpec both;
    both.name = "pair";
    both.sources = {{.url = first}, {.url = second}};
    return both;
  };
  EXPECT_TRUE(serve::reads_the_same(feed("left", "right"), feed("left", "right")));
  EXPECT_FALSE(serve::reads_the_same(feed("left", "right"), feed("right", "left")));
}

TEST_F(Reloading, RemovesASourceWithoutTouchingTheOthers) {
  const auto misfit = std::make_shared<PushSource>("misfit", true);
  const auto other = std::make_shared<PushSource>("other", true);
  serve(R"(inputs: [frame]
steps:
  small: {op: resize, in: frame, size: 1}
  next: {op: upcoming, in: small, frames: 1}
  mean: {op: reduce_mean, in: next}
outputs: [mean])",
        {{camera = std::make_shared<PushSource>("file")}, {misfit}, {other}});
  misfit->push(Region::of({0, 0, 1, 1}), 0);
  EXPECT_TRUE(Json::parse(listener->next(std::chrono::minutes(1)).lines.at(0)->text).contains("error"));
  camera->push(spot_at(1000), 0);
  show(1000);
  service->remove_source("other");
  // The frame that waits still sees this one, whose middle is bright.
  EXPECT_EQ(show(60)["outputs"]["mean"][0], 200);
}

TEST_F(Reloading, TakesNewInputsAndConstantsInAnyOrder) {
  const auto with_zone = [&](double left) {
    FeedSpec feed;
    feed.sources = {{.constant = Tensor::of(DType::f32, {4}, {left, 0, 160, 120})}, {.source = camera}};
    return std::vector{feed};
  };
  const std::string zoned = R"(inputs: [zone, frame]
steps:
  found: {op: spot, in: frame}
  tracks: {op: track, in: found}
  inside: {op: in_zone, in: tracks, zone: zone}
outputs: [inside])";
  serve(counting(), {{camera}}, {.results = folder / "all.csv", .summary = folder / "totals.json"});
  show(20);
  reload(zoned, with_zone(0));
  EXPECT_GT(show(20)["outputs"]["inside"][0]["age"], 0);
  reload(zoned, with_zone(100));
  EXPECT_EQ(show(20)["outputs"]["inside"], Json::array());
  EXPECT_EQ(service->status(false).constants, std::vector<std::string>{"zone"});
  listener.reset();
  service.reset();
  EXPECT_THAT(contents("all.csv"), HasSubstr("camera,1,0.04,inside"));
  EXPECT_THAT(contents("totals.json"), HasSubstr(R"("output": "inside")"));
}

TEST_F(Reloading, KeepsAllAsItWasIfTheNewPipelineIsWrong) {
  serve(counting(), {{camera}}, {.omit = {"lives"}});
  show(20);
  const auto refused = [&](const std::string& yaml, const std::string& message) {
    EXPECT_THAT([&] { reload(yaml, {{camera}, video("new.mp4", 2)}); }, ThrowsMessage<UsageError>(HasSubstr(message)));
    EXPECT_THAT(service->status(false).reload_problem, HasSubstr(message));
    EXPECT_EQ(service->status(false).sources.size(), 1);
    EXPECT_GT(show(20)["outputs"]["tracks"][0]["age"], 0);
  };
  refused("inputs: [frame", "pipeline.yaml");
  refused("inputs: [frame]\nsteps: {found: {op: spot, in: frame}}\noutputs: [found]", "no output 'lives'");
  refused("inputs: [frame]\nsteps: {lives: {op: track, in: frame}}\noutputs: [lives]", "step 'lives'");
  refused("inputs: [a, b]\nsteps: {lives: {op: add, in: [a, b]}}\noutputs: [lives]", "2 inputs");
  EXPECT_EQ(service->status(false).failed_reloads, 4);
  reload(counting(), {{camera}});
  EXPECT_EQ(service->status(false).reload_problem, "");
}

TEST_F(Reloading, EndsAddsAndRetriesSourcesButRunsNoFileTwice) {
  const std::string yaml = "inputs: [frame]\nsteps: {mean: {op: reduce_mean, in: frame}}\noutputs: [mean]";
  const std::string done = video("done.mp4", 3);
  const auto reaches = [&](const std::vector<State>& states) {
    return eventually(
        [&] { return std::ranges::equal(service->status(false).sources, states, {}, &serve::SourceStatus::state); });
  };
  serve(yaml, {{camera}, done, folder / "late.mp4"});
  ASSERT_TRUE(reaches({State::connecting, State::ended, State::failed}));
  reload(yaml, {done, video("late.mp4", 4), video("new.mp4", 5)});
  ASSERT_TRUE(reaches({State::ended, State::ended, State::ended}));
  EXPECT_EQ(service->job().stats().frames, 12);
  EXPECT_TRUE(eventually([&] { return !camera->push(spot_at(0), 0); }));
  EXPECT_THROW(snapshot("camera"), serve::NotFound);
}

TEST_F(Reloading, LosesNoFrameOfAFileThatLooksAheadWhileItIsViewed) {
  const auto file = std::make_shared<PushSource>("file");
  const std::vector<std::string> settings{"", ", lead: 0.2", ", hold: 0.2", ", lead: 0.4, confirm: true"};
  serve(counting(settings[1]), {{file}}, {.results = folder / "all.jsonl"});
  std::jthread viewer([&](const std::stop_token& stop) {
    for (std::int64_t serial = 0; !stop.stop_requested(); service->status(true))
      serial = service->snapshot("file", 80, serial, std::chrono::milliseconds(10)).serial;
  });
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same run each time.
  constexpr int frames = 400;
  for (int frame = 0; frame < frames; ++frame) {
    if (random() % 16 == 0) reload(counting(settings[random() % settings.size()]), {{file}});
    file->push(spot_at(20 + (frame / 8)), frame / 25.0);
  }
  file->close();
  ASSERT_TRUE(eventually([&] { return service->status(false).sources[0].state == State::ended; }));
  viewer = {};
  listener.reset();
  service.reset();
  const std::vector<Json> all = lines("all.jsonl");
  ASSERT_EQ(all.size(), frames);
  for (int frame = 0; frame < frames; ++frame) {
    EXPECT_EQ(all[frame]["frame"], frame);
    for (const Json& track : all[frame]["outputs"]["tracks"]) EXPECT_EQ(track["id"], 1) << frame;
  }
}

}
}
