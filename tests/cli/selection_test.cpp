#include "program.hpp"

namespace skerry::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Choosing : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    folder.write("mean.yaml",
                 "skerry: 1\ninputs: [frame]\nsteps: {mean: {op: reduce_mean, in: frame}}\noutputs: [mean]\n");
    ASSERT_THAT(shell("ffmpeg -v error -f lavfi -i testsrc2=s=64x48:r=10:d=10 -g 20 -output_ts_offset 3 a.mkv"),
                Ends(0, ""));
  }

  /// The numbers of the frames that these options give, whose lines must be those of a full run.
  std::vector<int> frames_of(const std::string& command, const std::string& options) const {
    const std::string run = "run --backends opencv --results - " + command;
    const std::vector<Json> all = shell(run).lines();
    const Outcome done = shell(run + " " + options);
    EXPECT_THAT(done, Ends(0, ""));
    std::vector<int> frames;
    for (const Json& line : done.lines()) {
      frames.push_back(line["frame"]);
      EXPECT_EQ(line, all.at(frames.back()));
    }
    return frames;
  }
};

TEST_F(Choosing, GivesTheLinesOfAFullRun) {
  EXPECT_THAT(frames_of("mean.yaml a.mkv", "--start 0:00:04.5 --end 4.8"), ElementsAre(45, 46, 47));
  EXPECT_THAT(frames_of("mean.yaml a.mkv", "--start 1 --rate 0.3"), ElementsAre(10, 44, 77));
  EXPECT_THAT(frames_of("mean.yaml a.mkv", "--keyframes --start 1 --frames 3"), ElementsAre(20, 40, 60));
}

TEST_F(Choosing, PairedInputsFollowTheFirstByNumber) {
  folder.write("two.yaml", R"(skerry: 1
inputs: [mask, a, b]
steps: {m: {op: width, in: mask}, left: {op: reduce_mean, in: a}, right: {op: reduce_mean, in: b}}
outputs: [m, left, right]
)");
  picture("m.png", 8);
  ASSERT_THAT(shell("ffmpeg -v error -r 25 -i a.mkv -g 7 b.mp4 && mkdir b && ffmpeg -v error -i a.mkv b/%d.png"),
              Ends(0, ""));
  EXPECT_THAT(frames_of("two.yaml m.png a.mkv b.mp4", "--keyframes --end 7"), ElementsAre(0, 20, 40, 60));
  EXPECT_THAT(frames_of("two.yaml m.png a.mkv b", "--start 5 --frames 2"), ElementsAre(50, 51));
}

TEST_F(Choosing, ASourcesOwnKeysComeBeforeTheOptions) {
  folder.write("s.yaml", "sources:\n  own: {url: a.mkv, start: '0:08', rate: 1, keyframes: false}\n  plain: a.mkv\n");
  const Outcome done = shell("run mean.yaml --backends opencv --sources s.yaml --keyframes --start 5 --results -");
  std::map<std::string, std::vector<int>> frames;
  for (const Json& line : done.lines()) frames[line["source"]].push_back(line["frame"]);
  EXPECT_THAT(frames["own"], ElementsAre(80, 90));
  EXPECT_THAT(frames["plain"], ElementsAre(60, 80));
  folder.write("s.yaml", "sources:\n  own:\n    url: a.mkv\n    start: soon\n");
  EXPECT_THAT(shell("run mean.yaml --sources s.yaml"),
              Ends(2, "s.yaml:4: source 'own': key 'start': 'soon' is no time"));
}

TEST_F(Choosing, RefusesWhatCannotBe) {
  EXPECT_THAT(shell("run p.yaml a.mkv --start 1:99"), Ends(2, "--start: '1:99' is no time"));
  EXPECT_THAT(shell("run p.yaml a.mkv --start 2 --end 1"), Ends(2, "--end 1 is not after --start 2"));
  EXPECT_THAT(shell("run p.yaml a.mkv --rate 0"), Ends(2, "--rate"));
  EXPECT_THAT(shell("run p.yaml a.mkv --start 60"), Ends(1, "a.mkv: it has no frame from 60 s on"));
}

TEST_F(Choosing, ExplainSaysWhenEveryReachesTheReader) {
  folder.write("every.yaml", R"(skerry: 1
inputs: [frame]
steps: {some: {op: every, in: frame, n: 5}, mean: {op: reduce_mean, in: some}}
outputs: [mean]
)");
  EXPECT_THAT(shell("explain every.yaml a.mkv").out, HasSubstr("its pixels are read only every 5 frames"));
  EXPECT_THAT(shell("explain mean.yaml a.mkv").out, Not(HasSubstr("its pixels are read only")));
}

}
}
