#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include "io/npy.hpp"
#include "scripted.hpp"

namespace skerry::test {
namespace {

using namespace testing;

class SkipEmpty : public ScriptedJob {
 protected:
  std::vector<Json> values_of(const std::string& key) const {
    std::vector<Json> values;
    for (const Json& line : lines("r.jsonl")) values.push_back(line.value(key, Json()));
    return values;
  }

  JobOptions options{.results = folder / "r.jsonl", .skip_empty = true};
};

TEST_F(SkipEmpty, KeepsTheFramesWithSomethingInThemOrAnError) {
  const auto level = [](std::int64_t frame) -> Data {
    if (frame == 4) throw Error("it broke");
    return frame == 3 ? number(0) : Data();
  };
  give({script("cars", regions, {List{}, List{thing(0, "")}, List{Data()}}), {"level", real, level}});
  options.saves = {{"frame", folder / "all.mp4"}};
  EXPECT_EQ(run({clip(6)}, options).frames, 5);
  EXPECT_THAT(values_of("frame"), ElementsAre(1, 3, 4));
  EXPECT_EQ(frames_in("all.mp4"), 5);
  options.omit = {"level"};
  run({clip(6)}, options);
  EXPECT_THAT(values_of("frame"), ElementsAre(1, 4));
}

TEST_F(SkipEmpty, LeavesRowsOutOfAnArrayAndNamesThoseThatItKeeps) {
  const auto level = [](std::int64_t frame) -> Data {
    if (frame == 0 || frame == 3) throw Error("it broke");
    return frame % 2 == 0 ? number(static_cast<double>(10 * frame)) : Data();
  };
  give({script("cars", regions, {{}, List{thing(0, "")}}), {"level", real, level}});
  options.saves = {{"level", folder / "level.npy"}};
  options.omit = {"level"};
  run({clip(6)}, options);
  EXPECT_THAT(numbers_in("level.npy"), ElementsAre(20, 40));
  EXPECT_THAT(values_of("frame"), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(values_of("rows"), ElementsAre(Json(), Json(), Json{{"level", 0}}, Json(), Json{{"level", 1}}));

  options.results = folder / "r.csv";
  run({clip(6)}, options);
  EXPECT_THAT(column("r.csv", "output"), ElementsAre("", "cars", "level", "", "level"));
  EXPECT_THAT(column("r.csv", "row"), ElementsAre("", "", "0", "", "1"));

  options.results.clear();
  EXPECT_THAT(error_of([&] { run({clip(6)}, options); }), HasSubstr("add --results"));
  EXPECT_THAT(numbers_in("level.npy"), ElementsAre(20, 40));
}

TEST_F(SkipEmpty, NeverCountsAnOmittedOutput) {
  const Value frame = input("frame");
  const Value count = scripted(frame, {"count", real, [](std::int64_t /*frame*/) { return number(0); }});
  const Value seen = scripted(frame, script("seen", picture(16).type(), {{}, picture(16)}));
  pipeline = compile({{frame}, {count, seen}});
  options.saves = {{"seen", folder / "{frame}.png"}};
  options.omit = {"count"};
  run({clip(3)}, options);
  EXPECT_THAT(values_of("frame"), ElementsAre(1));
  options.omit = {"count", "seen"};
  run({clip(3)}, options);
  EXPECT_THAT(values_of("frame"), IsEmpty());
}

TEST_F(SkipEmpty, NamesTheFrameWhoseShapeDiffersAndNotItsRow) {
  give({script("seen", Type::image(PixelFormat::of(Color::gray)), {{}, {}, picture(8), {}, picture(9)})});
  options.saves = {{"seen", folder / "seen.npy"}};
  run({clip(5)}, options);
  EXPECT_THAT(failures, ElementsAre(Field(&Failure::message, HasSubstr("frame 4 is a"))));
}

TEST_F(SkipEmpty, ResultsThatFallBehindACameraStillNameEveryRowAndEveryDrop) {
  const auto text = [](std::int64_t /*frame*/) { return word(std::string(200'000, 'x')); };
  const auto level = [](std::int64_t frame) { return number(static_cast<double>(frame)); };
  give({{"text", Type::object("word"), text}, {"level", real, level}});
  ASSERT_EQ(mkfifo(options.results.c_str(), 0600), 0);
  const int idle_reader = ::open(options.results.c_str(), O_RDONLY | O_NONBLOCK);
  options.saves = {{"level", folder / "level.npy"}};
  options.summary = folder / "s.json";
  const auto camera = std::make_shared<PushSource>("door", true);
  Job job = start({{camera}}, options);
  film(*camera, job, 0, std::vector<Data>(30, picture(16)));
  std::ifstream pipe(options.results);
  camera->close();
  auto ended = std::async(std::launch::async, [&] { job.wait(); });
  std::vector<double> named;
  int dropped = 0;
  int count = 0;
  for (std::string each; std::getline(pipe, each); ++count) {
    const Json line = Json::parse(each);
    dropped += line.value("dropped", 0);
    if (!line.contains("rows")) continue;
    EXPECT_EQ(line["rows"]["level"], named.size());
    named.push_back(line["frame"]);
  }
  ended.get();
  close(idle_reader);
  EXPECT_GT(dropped, 10);
  EXPECT_EQ(count + dropped, 30);
  EXPECT_EQ(numbers_in("level.npy"), named);
  EXPECT_EQ(Json::parse(contents("s.json"))["sources"][0]["dropped"], dropped);
}

TEST_F(SkipEmpty, ARunWithNothingInItReplacesTheEarlierFiles) {
  give({script("vector", Type::tensor(DType::u8, {2}), {})});
  options.results = folder.write("r.csv", "earlier");
  options.saves = {{"vector", folder.write("v.npy", "earlier")}};
  EXPECT_EQ(run({clip(2)}, options).errors, 0);
  EXPECT_EQ(contents("r.csv"),
            "source,frame,time,output,index,label,value.0,value.1,row,feed,utc,gap,dropped,error,extra\n");
  EXPECT_EQ(io::read_npy_layout(folder / "v.npy").type, Type::tensor(DType::u8, {0, 2}));
}

TEST_F(SkipEmpty, StillTellsOfEveryDrop) {
  std::atomic<bool> held = true;
  const auto cars = [&](std::int64_t /*frame*/) {
    eventually([&] { return !held; });
    return List{};
  };
  give({{"cars", regions, cars}});
  const auto camera = std::make_shared<PushSource>("door", true);
  options.in_flight = 1;
  Job job = start({{camera}}, options);
  for (int frame = 0; frame < 200; ++frame) camera->push(picture(16), frame / 25.0);
  held = false;
  camera->close();
  job.wait();
  ASSERT_GT(job.stats().dropped, 0);
  EXPECT_THAT(values_of("dropped"), ElementsAre(job.stats().dropped));
  EXPECT_THAT(values_of("frame"), ElementsAre(199));
}

TEST_F(SkipEmpty, IsNotMixedWithResumingPictures) {
  png("in/1.png", 5);
  options.saves = {{"width", folder / "w.npy"}};
  run({folder / "in"}, options);
  options.resume = true;
  EXPECT_THAT(error_of([&] { run({folder / "in"}, options); }), HasSubstr("leave out --skip-empty"));
  options.skip_empty = false;
  EXPECT_THAT(error_of([&] { run({folder / "in"}, options); }), HasSubstr("was written with --skip-empty"));
}

TEST_F(SkipEmpty, ItsResultsAreNotResumedWithoutAnArrayEither) {
  give({script("level", real, {{}, number(1)})});
  png("in/1.png", 5);
  png("in/2.png", 5);
  run({folder / "in"}, options);
  const JobOptions resume{.results = options.results, .resume = true};
  EXPECT_THAT(error_of([&] { run({folder / "in"}, resume); }), HasSubstr("was written with --skip-empty"));

  // Pictures that were given one by one are all frame 0, and may go on as a list.
  run({folder / "in/1.png", folder / "in/2.png"}, {.results = options.results});
  const std::string list = folder.write("list.txt", folder / "in/1.png" + "\n" + folder / "in/2.png");
  EXPECT_EQ(run({list}, resume).resumed, 1);
}

}
}
