// What the server shows of a job, without HTTP.
#include "io/pictures/encoders.hpp"
#include "service_fixture.hpp"

namespace skerry::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Service = ServiceFixture;
using State = serve::SourceStatus::State;

const std::string with_picture = R"(inputs: [frame]
steps:
  found: {op: spot, in: frame}
  tracks: {op: track, in: found}
  picture: {op: brighten, in: frame}
outputs: [tracks, picture])";

const std::string with_line = R"(inputs: [frame]
steps:
  found: {op: spot, in: frame}
  tracks: {op: track, in: found}
  crossed: {op: crossings, in: tracks, lines: [[80, 120, 80, 0]], anchor: center}
outputs: [crossed])";

int level(const Data& picture, int x, int y) { return picture.image().row(y)[x]; }

TEST_F(Service, DrawsAPictureOnlyWhenAskedAndOnceForAll) {
  serve(with_picture, {{camera}});
  for (int column = 10; column <= 30; column += 2) EXPECT_FALSE(show(column)["outputs"].contains("picture"));
  EXPECT_EQ(brightened, 0);
  const Data picture = snapshot();
  EXPECT_NEAR(level(picture, 65, 60), 210, 3);
  EXPECT_NEAR(level(picture, 20, 60), 60, 3);
  EXPECT_EQ(snapshot("camera", 80).image().size(), (Size{80, 60}));
  EXPECT_EQ(brightened, 1);
}

TEST_F(Service, GivesTheLinesOfAPlainJob) {
  const std::string clip = video("clip.mp4", 12, 160);
  pipeline = pipeline_of(R"(inputs: [frame]
steps:
  gray: {op: convert_color, in: frame, to: gray}
  small: {op: resize, in: gray, size: 8}
  mean: {op: reduce_mean, in: small}
  before: {op: previous, in: mean}
  picture: {op: brighten, in: small}
outputs: [picture, mean, before])");
  run({clip}, {.results = folder / "plain.jsonl"});
  service.emplace(pipeline, std::vector<FeedSpec>{clip}, JobOptions{.results = folder / "served.jsonl"},
                  ServerOptions());
  ASSERT_TRUE(eventually([&] { return service->status(false).sources[0].state == State::ended; }));
  EXPECT_EQ(snapshot(clip).image().size(), (Size{8, 8}));
  EXPECT_TRUE(service->snapshot(clip, 0, service->snapshot(clip, 0, 0, {}).serial, std::chrono::hours(1)).ended);
  service.reset();
  EXPECT_EQ(lines("plain.jsonl").size(), 12);
  EXPECT_EQ(contents("served.jsonl"), contents("plain.jsonl"));
}

TEST_F(Service, ShowsASavedPictureWithoutDrawingItAgain) {
  serve(with_picture, {{camera}}, {.saves = {{"picture", folder / "{frame}.png"}}});
  show(10);
  show(12);
  EXPECT_NEAR(level(snapshot(), 30, 60), 210, 3);
  EXPECT_EQ(brightened, 2);
}

TEST_F(Service, NeverShowsTheFrameInPlaceOfAPictureThatIsSkipped) {
  serve(R"(inputs: [frame]
steps:
  found: {op: spot, in: frame}
  some: {op: when, in: found, if: found}
  hidden: {op: pixelate_regions, in: frame, regions: some}
outputs: [hidden])",
        {{camera}});
  show(1000);
  EXPECT_TRUE(snapshot().empty());
  show(10);
  EXPECT_FALSE(snapshot().empty());
}

TEST_F(Service, DrawsTheRegionsOnTheFrameIfNoOutputIsAPicture) {
  serve("inputs: [frame]\nsteps: {found: {op: spot, in: frame}}\noutputs: [found]", {{camera}});
  show(1000);
  EXPECT_NEAR(level(snapshot(), 99, 60), 50, 3);
  show(60);
  const Data picture = snapshot();
  EXPECT_NEAR(level(picture, 80, 60), 200, 3);
  const auto is_drawn = [&](int x) { return std::abs(level(picture, x, 60) - spot_at(60).row(60)[x]) > 20; };
  EXPECT_TRUE(is_drawn(99) || is_drawn(100));
}

TEST_F(Service, ShowsTheCameraAndNotAConstantPictureBeforeIt) {
  FeedSpec feed;
  feed.sources = {{.constant = spot_at(1000)}, {.source = camera}};
  serve(R"(inputs: [empty, frame]
steps:
  change: {op: subtract, in: [frame, empty]}
  mean: {op: reduce_mean, in: change}
outputs: [mean])",
        {feed});
  show(60);
  EXPECT_NEAR(level(snapshot(), 80, 60), 200, 3);
}

TEST_F(Service, KeepsNoEventsOfAnOutputThatIsOmitted) {
  serve(with_line, {{camera}}, {.omit = {"crossed"}});
  for (int column = 20; column <= 110; column += 3) show(column);
  EXPECT_THAT(service->status(true).events, testing::IsEmpty());
}

TEST_F(Service, RefusesAViewThatThePipelineLacks) {
  EXPECT_THAT([&] { serve(with_picture, {{camera}}, {}, {.view = "pictur"}); },
              ThrowsMessage<UsageError>(HasSubstr("did you mean 'picture'")));
}

TEST_F(Service, KeepsEventsWithTheirOwnFramesAndCountsThem) {
  serve(with_line, {{camera}});
  for (int column = 20; column <= 110; column += 3) show(column);
  const serve::Status status = service->status(true);
  ASSERT_EQ(status.events.size(), 1);
  const serve::Event& event = status.events[0];
  EXPECT_EQ(event.source, "camera");
  EXPECT_EQ(Json::parse(event.entry)["direction"], 1);
  const Image picture = decoded(service->event_picture(event.number));
  EXPECT_NEAR(level(picture, picture.width() / 2, 70), 200, 5);
  EXPECT_THROW(service->event_picture(event.number + 1), serve::NotFound);
  EXPECT_EQ(Json::parse(status.sources[0].totals)[0]["count"], 1);
  EXPECT_EQ(status.sources[0].size, (Size{160, 120}));
}

TEST_F(Service, AccountsForFramesThatFailAndForSourcesThatDo) {
  service.emplace(pipeline, std::vector<FeedSpec>{{camera}, folder / "missing.mp4"}, JobOptions(), ServerOptions());
  EXPECT_EQ(service->status(false).sources[0].state, State::connecting);
  film(*camera, service->job(), 0, {picture(8), picture(8)});
  camera->push(picture(13), 1);
  ASSERT_TRUE(eventually([&] {
    const serve::Status status = service->status(false);
    return status.sources[0].failed == 1 && status.sources[1].state == State::failed;
  }));
  const serve::Status status = service->status(false);
  EXPECT_EQ(status.sources[0].stats.frames, 2);
  EXPECT_EQ(status.sources[0].state, State::running);
  EXPECT_NE(status.sources[0].stats.problem, "");
  EXPECT_EQ(status.sources[1].failed, 0);
  EXPECT_THAT(status.sources[1].stats.problem, HasSubstr("cannot open"));
  EXPECT_TRUE(status.working);
}

TEST_F(Service, GoesOnWhenItsOnlySinkHasFailed) {
  serve(with_picture, {{camera}}, {.results = "/dev/full"});
  ASSERT_TRUE(eventually([&] { return !show(10).empty() && service->job().stats().errors > 0; }));
  for (int frame = 0; frame < 5; ++frame) EXPECT_EQ(show(10)["outputs"]["tracks"][0]["id"], 1);
}

TEST_F(Service, RunsASentPictureApartFromTheCamerasState) {
  serve(with_picture, {{camera}}, {}, {.max_pixels = 160 * 120});
  show(100);
  const std::string file = io::encode_png(spot_at(10), {});
  const serve::Answer plain = service->run(file, "", false);
  EXPECT_EQ(Json::parse(plain.line)["outputs"]["tracks"][0]["box"][0], 10);
  EXPECT_EQ(brightened, 0);
  EXPECT_NEAR(level(decoded(service->run(file, "", true).jpeg), 30, 60), 210, 3);
  EXPECT_EQ(show(100)["outputs"]["tracks"].size(), 1);

  EXPECT_THROW(service->run(io::encode_png(picture(160 * 31), {}), "", false), serve::TooLarge);
  EXPECT_THROW(service->run("", "", false), UsageError);
  EXPECT_THAT([&] { service->run("words", "", false); }, ThrowsMessage<UsageError>(HasSubstr("no picture")));
  EXPECT_THROW(service->run(file.substr(0, 60), "", false), UsageError);
  EXPECT_THROW(service->run(file, "nobody", false), serve::NotFound);
}

TEST(LineBroadcast, TellsASlowListenerHowManyLinesItMissed) {
  serve::LineBroadcast broadcast;
  serve::LineBroadcast::Listener slow(broadcast);
  constexpr int count = 1000;
  for (int line = 0; line < count; ++line) broadcast.send({std::to_string(line), std::string(10'000, 'x')});
  broadcast.end();
  serve::LineBroadcast::Batch batch = slow.next({});
  EXPECT_GT(batch.missed, 0);
  std::int64_t next = batch.missed;
  for (;; batch = slow.next({})) {
    for (const auto& line : batch.lines) EXPECT_EQ(line->source, std::to_string(next++));
    if (batch.ended) break;
  }
  EXPECT_EQ(next, count);
}

TEST_F(Service, PlaysARecordingAsACamera) {
  const std::shared_ptr<Source> source = open(video("clip.mp4", 6), {.realtime = true});
  EXPECT_TRUE(source->info().live);
  const auto start = std::chrono::steady_clock::now();
  int frames = 0;
  for (; const std::optional<Frame> frame = source->read(); ++frames) {
    EXPECT_GT(frame->utc, 0);
    EXPECT_GE(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), frame->time - 1e-3);
  }
  EXPECT_EQ(frames, 6);
}

}
}
