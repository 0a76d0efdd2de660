// Feeds that come and go, and a job's control from several threads.
#include <future>
#include <numeric>

#include "fixture.hpp"

namespace skerry::test {
namespace {

using namespace std::chrono_literals;
using namespace testing;
using State = FeedStats::State;
using Feeds = JobFixture;

std::shared_ptr<PushSource> camera_called(const std::string& name) { return std::make_shared<PushSource>(name, true); }

std::ptrdiff_t count_in(const JobStats& stats, State state) {
  return std::ranges::count(stats.feeds, state, &FeedStats::state);
}

/// Gives frames as fast as they are read, for ever.
class Endless : public Source {
 public:
  SourceInfo info() const override { return {.name = "endless"}; }
  std::optional<Frame> read() override { return Frame{.data = frame_}; }

 private:
  Image frame_ = picture(8);
};

TEST_F(Feeds, EachGetsItsLinesItsFileAndItsStatistics) {
  FeedSpec named = video("b.mp4", 3, 8);
  named.name = "floor1.west/b";
  const JobStats stats = run(
      {video("a.mp4", 5), named},
      {.results = folder / "r.jsonl", .saves = {{"frame", folder / "out/{source}.mp4"}}, .stats = folder / "s.json"});
  EXPECT_THAT(failures, IsEmpty());
  EXPECT_EQ(frames_in("out/a.mp4"), 5);
  EXPECT_EQ(frames_in("out/floor1.west_b.mp4"), 3);
  for (const Json& line : lines("r.jsonl"))
    EXPECT_EQ(line["outputs"], Json({{"width", line["source"] == named.name ? 8 : 16}}));
  EXPECT_EQ(lines("r.jsonl").size(), 8);
  EXPECT_EQ(stats.feeds[0].length, 5);
  EXPECT_EQ(stats.feeds[1].frames, 3);
  EXPECT_EQ(stats.islands.at(0).runs, 8);
  EXPECT_GT(stats.feeds[1].latency.max, 0);
  EXPECT_EQ(stats.written.size(), 3);
  EXPECT_EQ(Json::parse(contents("s.json"))["sources"][1]["source"], named.name);
}

TEST_F(Feeds, InterlacedVideoIsNotedOnceUnlessItIsDeinterlaced) {
  const auto fields = [&](const std::string& name, const std::string& order) {
    const std::string frame = "FRAME\n" + std::string(16UL * 16, 'x');
    return folder.write(name, "YUV4MPEG2 W16 H16 F25:1 Cmono I" + order + "\n" + frame + frame + frame);
  };
  run({fields("combed.y4m", "t"), fields("plain.y4m", "p")});
  EXPECT_THAT(notes, ElementsAre(AllOf(HasSubstr("combed.y4m: it is interlaced"), HasSubstr("--deinterlace tagged"))));
  notes.clear();
  const FeedSpec joined(folder / "combed.y4m", {.deinterlace = Deinterlace::tagged});
  EXPECT_EQ(run({joined}).feeds[0].frames, 3);
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(Feeds, FilesSlideThroughABoundThatNeverHoldsBackALiveSource) {
  std::vector<FeedSpec> feeds(40, png("a.png", 5));
  const auto camera = camera_called("door");
  feeds.emplace_back(camera);
  Job job = start(feeds, {.pull = true});
  EXPECT_EQ(count_in(job.stats(), State::running), 33);
  EXPECT_EQ(job.stats().feeds[40].state, State::running);
  // One file's end lets one more begin.
  ASSERT_TRUE(job.pull());
  EXPECT_TRUE(eventually([&] { return count_in(job.stats(), State::waiting) == 7; }));
  EXPECT_EQ(count_in(job.stats(), State::running), 33);
  job.remove(39);
  camera->close();
  int results = 1;
  while (job.pull()) ++results;
  EXPECT_EQ(results, 39);
  EXPECT_EQ(count_in(job.stats(), State::ended), 41);
}

TEST_F(Feeds, APulledJobWritesJustWhatWasPulled) {
  Job job = start({video("a.mp4", 30)},
                  {.results = folder / "r.jsonl", .saves = {{"frame", folder / "o.mp4"}}, .pull = true});
  for (int frame = 0; frame < 7; ++frame) EXPECT_EQ(job.pull().value().frame, frame);
  EXPECT_EQ(job.input_types(0).at(0).size().width, 16);
  EXPECT_FALSE(job.wait(0s));
  job.stop();
  EXPECT_FALSE(job.pull());
  EXPECT_TRUE(job.wait(0s));
  EXPECT_EQ(lines("r.jsonl").size(), 7);
  EXPECT_EQ(frames_in("o.mp4"), 7);
  EXPECT_TRUE(job.stats().stopped);
  EXPECT_THROW(job.add(folder / "a.mp4"), Error);
}

TEST_F(Feeds, OneCanBeAddedAfterTheLastUntilSomebodyWaits) {
  Job job = start({png("a.png", 5)}, {.pull = true});
  EXPECT_EQ(job.pull().value().feed, 0);
  ASSERT_TRUE(eventually([&] { return job.stats().feeds[0].state == State::ended; }));
  EXPECT_EQ(job.add(png("b.png", 6)), 1);
  EXPECT_EQ(job.pull().value()["width"].tensor().numbers()[0], 6);
  EXPECT_FALSE(job.pull());
  EXPECT_FALSE(job.stats().stopped);
  EXPECT_THROW(job.remove(2), UsageError);
}

TEST_F(Feeds, ACameraThatIsRemovedAndAddedAgainKeepsBothRecordings) {
  Job job = start({}, {.saves = {{"frame", folder / "{source}.mp4"}}, .keep_open = true});
  for (const int frames : {3, 5}) {
    const auto camera = camera_called("door");
    const int feed = job.add({camera});
    film(*camera, job, feed, std::vector<Data>(frames, picture(16)));
    job.remove(feed);
    ASSERT_TRUE(eventually([&] { return job.stats().feeds[feed].state == State::ended; }));
    EXPECT_FALSE(job.wait(0s));
  }
  EXPECT_EQ(frames_in("door.mp4"), 3);
  EXPECT_EQ(frames_in("door.2.mp4"), 5);
  EXPECT_THAT(error_of([&] { job.add(folder / "door.mp4"); }), HasSubstr("an output of this job"));
}

TEST_F(Feeds, ComeAndGoOnManyThreadsAndEveryFrameIsAccountedFor) {
  const std::string file = png("a.png", 5);
  for (const bool pull : {false, true}) {
    const auto sink = std::make_shared<GatedSink>();
    Job job = start(
        {},
        {.results = folder / "r.jsonl", .sinks = {sink}, .trace = folder / "t.json", .pull = pull, .keep_open = true});
    const auto consume = [&] {
      std::int64_t pulled = 0;
      while (pull && job.pull()) ++pulled;
      job.wait();
      return pulled;
    };
    const auto meddle = [&] {
      for (int round = 0; round < 12; ++round) {
        const int feed = job.add({std::make_shared<Endless>()});
        job.add(file);
        EXPECT_TRUE(eventually([&] { return job.stats().feeds[feed].frames >= round % 3; }));
        job.remove(feed);
      }
      job.add({std::make_shared<Endless>()});
    };
    std::array consumers{std::async(std::launch::async, consume), std::async(std::launch::async, consume)};
    std::array meddlers{std::async(std::launch::async, meddle), std::async(std::launch::async, meddle)};
    for (auto& meddler : meddlers) meddler.get();
    std::future<void> other_stop = std::async(std::launch::async, [&] { job.stop(); });
    job.stop();
    other_stop.get();
    const std::int64_t pulled = consumers[0].get() + consumers[1].get();

    const JobStats stats = job.stats();
    EXPECT_EQ(pulled, pull ? stats.frames : 0);
    EXPECT_EQ(count_in(stats, State::ended), 50);
    EXPECT_EQ(std::ssize(lines("r.jsonl")), stats.frames);
    EXPECT_TRUE(sink->finished);
    for (int feed = 0; feed < 50; ++feed) {
      std::vector<std::int64_t> in_order(stats.feeds[feed].frames);
      std::iota(in_order.begin(), in_order.end(), 0);
      EXPECT_EQ(sink->frames_of(feed), in_order);
    }
    EXPECT_TRUE(Json::accept(contents("t.json")));
    EXPECT_THAT(failures, IsEmpty());
  }
}

TEST_F(Feeds, AStopBeforeTheFirstFrameKeepsEarlierResultsEvenIfTheSourceIgnoresIt) {
  struct Deaf : Source {
    SourceInfo info() const override { return {.name = "deaf", .live = true}; }
    std::optional<Frame> read() override {
      reading = true;
      released.get_future().wait();
      return std::nullopt;
    }
    std::atomic<bool> reading = false;
    std::promise<void> released;
  };
  const auto deaf = std::make_shared<Deaf>();
  folder.write("r.jsonl", "earlier");
  {
    Job job = start({{deaf}}, {.results = folder / "r.jsonl", .stats = folder / "s.json"});
    ASSERT_TRUE(eventually([&] { return deaf->reading.load(); }));
    job.stop();
    job.wait();
  }
  EXPECT_THAT(files(), ElementsAre("r.jsonl", "s.json"));
  EXPECT_EQ(contents("r.jsonl"), "earlier");
  EXPECT_EQ(Json::parse(contents("s.json"))["stopped"], true);
  deaf->released.set_value();
  EXPECT_TRUE(eventually([&] { return deaf.use_count() == 1; }));
}

TEST_F(Feeds, ACallbackMayStopItsJob) {
  std::promise<Job*> known;
  Job job(pipeline, {{std::make_shared<Endless>()}, folder / "none.mp4"},
          {.on_failure = [&](const Failure& /*failure*/) { known.get_future().get()->stop(); }});
  known.set_value(&job);
  job.wait();
  EXPECT_EQ(job.stats().errors, 1);
}

}
}
