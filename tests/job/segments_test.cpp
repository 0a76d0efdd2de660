// The parts of segments that the program cannot reach. tests/recording has the rest.
#include "fixture.hpp"
#include "io/sinks/recent_names.hpp"
#include "io/sinks/segmenter.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using Segments = JobFixture;

TEST(Moments, AreNamedToTheMillisecond) {
  EXPECT_EQ((io::Moment{1801387941.25, true}).name(), "20270131T093221.250Z");
  EXPECT_EQ((io::Moment{3599.9996}).name(), "001h00m00.000s");
}

TEST(Segmenter, KeepsItsGridAcrossAGapAndNoticesAClockThatIsSetBack) {
  io::Segmenter segmenter(2);
  std::vector<double> firsts;
  for (const double time : {1000.5, 1002.4, 1002.5, 1002.3, 1007.6, 1008.4, 1008.5, 100.0, 101.9, 102.0})
    if (segmenter.begins_segment({time, true})) firsts.push_back(time);
  EXPECT_THAT(firsts, ElementsAre(1000.5, 1002.5, 1007.6, 1008.5, 100.0, 102.0));
}

TEST(RecentNames, ForgetsOnlyThoseThatAreNotAskedAbout) {
  io::RecentNames names(4);
  EXPECT_TRUE(names.insert("parked"));
  for (int id = 0; id < 20; ++id) {
    EXPECT_TRUE(names.insert(std::to_string(id)));
    EXPECT_FALSE(names.insert("parked"));
  }
  EXPECT_FALSE(names.insert("17"));
  EXPECT_TRUE(names.insert("0"));
}

TEST_F(Segments, KeepTheRowsOfFailedFramesAtEitherSideOfACut) {
  const auto source = std::make_shared<PushSource>("clip", false);
  Job job = start({FeedSpec(source)},
                  {.results = folder / "{time}.jsonl", .saves = {{"width", folder / "{time}.npy"}}, .segment = 3});
  double time = 0;
  for (const int width : {5, 6, 13, 13, 7, 8}) source->push(picture(width), time++);
  source->close();
  job.wait();
  for (const std::string name : {"000h00m00.000s", "000h00m03.000s"}) {
    EXPECT_EQ(lines(name + ".jsonl").size(), 3);
    EXPECT_EQ(numbers_in(name + ".npy").size(), 3);
  }
  EXPECT_EQ(numbers_in("000h00m00.000s.npy")[1], 6);
  EXPECT_EQ(numbers_in("000h00m03.000s.npy")[1], 7);
}

TEST_F(Segments, SaveWithoutAJobFillsInTheTime) {
  for (const char* name : {"{time}.npy", "{time}.png"}) {
    const auto sink = save("x", folder / name);
    Result result(std::make_shared<Signature>(Signature{.names = {"x"}}), {picture(8)});
    for (const double time : {600.0, 600.5}) {
      result.time = time;
      sink->write(result);
    }
    sink->finish();
  }
  EXPECT_THAT(files(), ElementsAre("000h00m00.000s.npy", "000h00m00.000s.png", "000h00m00.500s.png"));
}

}
}
