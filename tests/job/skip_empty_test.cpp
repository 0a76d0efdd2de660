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

TEST_F(SkipEmpty, ARunWithNothingInItReplacesTheEarlierFiles) {
  give({script("vector", Type::tensor(DType::u8, {2}), {})});
  options.results = folder.write("r.csv", "earlier");
  options.saves = {{"vector", folder.write("v.npy", "earlier")}};
  EXPECT_EQ(run({clip(2)}, options).errors, 0);
  EXPECT_EQ(contents("r.csv"),
            "source,frame,time,output,index,label,value.0,value.1,row,utc,gap,dropped,error,extra\n");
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

}
}
