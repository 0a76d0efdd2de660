// A failure ends only its frame, its sink or its source, and what was written stays.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using Scope = Failure::Scope;
using Failures = JobFixture;

TEST_F(Failures, EachHasALineWhateverTheOrderOfTheInputs) {
  std::vector<std::string> inputs{png("narrow.png", 2), png("unlucky.png", 13), video("good.mp4", 2),
                                  folder.write("cut.mp4", "x"), video("narrow.mp4", 3, 2)};
  std::vector<std::string> first;
  for (std::size_t turn = 0; turn < inputs.size(); ++turn) {
    std::ranges::rotate(inputs, inputs.begin() + 1);
    const JobStats stats = run({inputs.begin(), inputs.end()}, {.results = folder / "r.jsonl"});
    EXPECT_EQ(stats.frames, 2);
    EXPECT_EQ(failures.size(), 4);
    std::vector<std::string> all;
    for (const Json& line : lines("r.jsonl")) all.push_back(line.dump());
    std::ranges::sort(all);
    if (turn == 0) first = all;
    EXPECT_EQ(all, first);
  }
  ASSERT_EQ(first.size(), 6);
  EXPECT_THAT(first, Contains(AllOf(HasSubstr("unlucky.png"), HasSubstr(R"("step":"width")"))));
  for (const Failure& failure : failures)
    EXPECT_EQ(failure.scope, failure.frame.source.ends_with(".png") ? Scope::frame : Scope::source);
}

TEST_F(Failures, AFoldersFirstPictureMayHaveAnotherSizeOrFormatThanThePipelineTakes) {
  png("in/1.png", 2);
  png("in/2.png", 5);
  EXPECT_EQ(run({folder / "in"}).frames, 1);

  std::filesystem::remove(folder / "in/1.png");
  png("in/1.jpg", 5);
  const Value gray = input("frame", Type::image(PixelFormat::of(Color::gray)));
  pipeline = compile({{gray}, {step("picture_width", {gray}).named("width")}});
  EXPECT_EQ(run({folder / "in"}, {.results = folder / "r.jsonl"}).frames, 1);
  EXPECT_THAT(sources("r.jsonl"), ElementsAre("1.jpg", "2.png"));
}

TEST_F(Failures, ARunWithoutAGoodFrameNeverReplacesEarlierResults) {
  const JobOptions options{.results = folder / "r.jsonl"};
  run({folder / "a.mp4"}, options);
  EXPECT_THAT(files(), IsEmpty());
  run({folder / "a.mp4", folder / "b.mp4"}, options);
  EXPECT_EQ(lines("r.jsonl").size(), 2);
  run({folder / "a.mp4", folder / "b.mp4", "gopher://user:hush@127.0.0.1/c"}, options);
  EXPECT_EQ(lines("r.jsonl").size(), 2);
  EXPECT_EQ(lines("r.jsonl.failed").size(), 3);
  EXPECT_THAT(contents("r.jsonl.failed"), Not(HasSubstr("hush")));
}

TEST_F(Failures, AFrameThatCannotBeSavedSaysSoOnItsOwnLineAndKeepsItsRow) {
  png("in/a.png", 5);
  png("in/b.jpg", 5);
  png("in/b.png", 5);
  png("in/c.png", 5);
  const JobStats stats =
      run({folder / "in"}, {.results = folder / "r.jsonl",
                            .saves = {{"frame", folder / "out/{source}.png"}, {"frame", folder / "all.npy"}}});
  const std::vector<Json> results = lines("r.jsonl");
  ASSERT_EQ(results.size(), 4);
  // A JPEG has colours, so its row has another shape.
  EXPECT_THAT(results[1]["error"].get<std::string>(), HasSubstr("resize them alike"));
  EXPECT_THAT(results[2]["error"].get<std::string>(), HasSubstr("two inputs get this name"));
  EXPECT_EQ(results[2]["unsaved"], Json({"frame"}));
  EXPECT_EQ(results[2]["outputs"]["width"], 5);
  EXPECT_FALSE(results[3].contains("error"));
  EXPECT_EQ(stats.errors, 2);
  EXPECT_EQ(numbers_in("all.npy").size(), 4 * 4 * 5);
  EXPECT_THAT(files(), Contains("out/c.png"));
}

TEST_F(Failures, OneSourcesSinkFailsAlone) {
  folder.write("out/a", "a file where a folder is needed");
  const JobStats stats = run({video("a.mp4", 4), video("b.mp4", 4)},
                             {.results = folder / "r.jsonl", .saves = {{"frame", folder / "out/{source}/o.mp4"}}});
  EXPECT_EQ(stats.frames, 8);
  ASSERT_EQ(failures.size(), 1);
  EXPECT_EQ(failures[0].scope, Scope::sink);
  EXPECT_EQ(failures[0].frame.feed, 0);
  EXPECT_EQ(std::ranges::count_if(lines("r.jsonl"), [](const Json& line) { return line.contains("unsaved"); }), 1);
  EXPECT_EQ(frames_in("out/b/o.mp4"), 4);
}

TEST_F(Failures, ACameraThatChangesItsSizeLosesOnlyThoseRows) {
  const auto camera = std::make_shared<PushSource>("door", true);
  Job job = start({{camera}}, {.results = folder / "r.jsonl", .saves = {{"frame", folder / "o.npy"}}});
  film(*camera, job, 0, {picture(5), picture(6), picture(5)});
  camera->close();
  job.wait();
  EXPECT_EQ(open(folder / "o.npy")->read().value().data.type().bytes(), 3 * 4 * 5);
  ASSERT_EQ(failures.size(), 1);
  EXPECT_EQ(failures[0].frame.frame, 1);
  EXPECT_THAT(contents("r.jsonl"), HasSubstr("unsaved"));
}

TEST_F(Failures, AFullDiskLeavesWholeLinesAndAVideoThatPlaysBesideTheEarlierFiles) {
  const std::string clip = video("a.mp4", 1000);
  for (const char* name : {"r.jsonl", "o.mp4", "o.npy"}) folder.write(name, "earlier");
  const FullDisk full(6000);
  const JobStats stats =
      run({clip}, {.results = folder / "r.jsonl", .saves = {{"frame", folder / "o.mp4"}, {"frame", folder / "o.npy"}}});
  EXPECT_EQ(failures.size(), 3);
  EXPECT_LT(stats.frames, 1000) << "it went on with no sink left";
  EXPECT_THAT(stats.written, IsEmpty());
  EXPECT_EQ(contents("r.jsonl") + contents("o.mp4") + contents("o.npy"), "earlierearlierearlier");
  EXPECT_GT(lines("r.jsonl.partial").size(), 30);
  EXPECT_GE(frames_in("o.mp4.partial"), 50);
  folder.write("copy.npy", contents("o.npy.partial"));
  EXPECT_GT(numbers_in("copy.npy").size(), 5000);
}

TEST_F(Failures, ARecordingPlaysWhileItIsWritten) {
  const auto camera = std::make_shared<PushSource>("door", true);
  Job job = start({{camera}}, {.saves = {{"frame", folder / "o.mp4"}}});
  film(*camera, job, 0, std::vector<Data>(60, picture(16)));
  // A copy is what a kill would leave.
  const auto playable = [&] {
    folder.write("copy", contents("o.mp4.partial"));
    int frames = 0;
    error_of([&] { frames = frames_in("copy"); });
    return frames;
  };
  EXPECT_TRUE(eventually([&] { return playable() >= 30; }));
  job.stop();
  job.wait();
  EXPECT_EQ(open(folder / "o.mp4")->info().frames, 60);
}

TEST_F(Failures, ASlowSinkDropsACamerasFramesAndCountsThemButMakesAFileWait) {
  const auto sink = std::make_shared<GatedSink>(true);
  const auto camera = std::make_shared<PushSource>("door", true);
  const Value array = input("array");
  pipeline = compile({{array}, {array}});
  // Each takes a good part of the queue, and they share their memory.
  const Data large = Tensor(DType::u8, {16 << 20});
  Job job = start({{camera}, {source_of(std::vector(20, large))}}, {.sinks = {sink}});
  film(*camera, job, 0, std::vector(20, large));
  EXPECT_LT(job.stats().feeds[1].frames, 20);
  sink->open();
  camera->close();
  job.wait();
  const JobStats stats = job.stats();
  EXPECT_GT(stats.feeds[0].unwritten, 10);
  EXPECT_EQ(std::ssize(sink->frames_of(0)) + stats.unwritten, 20);
  EXPECT_EQ(sink->frames_of(1).size(), 20);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("too slow")));
}

TEST_F(Failures, AStopGivesUpOutputsThatAreBlockedAndFinishesTheOthers) {
  // One pipe has a reader that never reads, and the other has none.
  for (const char* name : {"r.jsonl", "pipe.mp4"}) ASSERT_EQ(mkfifo((folder / name).c_str(), 0600), 0);
  const int idle_reader = ::open((folder / "r.jsonl").c_str(), O_RDONLY | O_NONBLOCK);
  fcntl(idle_reader, F_SETPIPE_SZ, 4096);
  const auto camera = std::make_shared<PushSource>("door", true);
  {
    Job job = start({{camera}}, {.results = folder / "r.jsonl",
                                 .saves = {{"frame", folder / "pipe.mp4"}, {"frame", folder / "o.mp4"}}});
    film(*camera, job, 0, std::vector<Data>(100, picture(16)));
    job.stop();
    job.wait();
  }
  EXPECT_THAT(failures, AllOf(SizeIs(2), Each(Field(&Failure::message, HasSubstr("still blocked")))));
  EXPECT_EQ(frames_in("o.mp4"), 100);
  // Lets go of the threads that were left behind.
  close(idle_reader);
  contents("pipe.mp4");
}

}
}
