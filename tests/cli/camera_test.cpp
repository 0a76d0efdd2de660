#include <future>
#include <sstream>

#include "program.hpp"
#include "support/servers.hpp"

namespace skerry::test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

class Cameras : public ProgramTest {
 protected:
  /// The whole lines of a source that are in `r.jsonl` by now.
  std::vector<Json> results_of(const std::string& source) const {
    std::string text = contents("r.jsonl");
    text.resize(text.rfind('\n') + 1);
    std::vector<Json> lines = Outcome{.out = text}.lines();
    std::erase_if(lines, [&](const Json& line) { return line["source"] != source; });
    return lines;
  }

  /// Whether this many more results come, given ample time.
  bool gives(const std::string& source, std::size_t more) const {
    const std::size_t wanted = results_of(source).size() + more;
    for (int wait = 0; wait < 300 && results_of(source).size() < wanted; ++wait) std::this_thread::sleep_for(100ms);
    return results_of(source).size() >= wanted;
  }
};

bool follows_a_gap(const Json& line) { return line.contains("gap"); }

TEST_F(Cameras, OneIsKilledAndComesBackWhileTheOtherGoesOnAndNoPasswordShows) {
  const RtspCamera steady_camera;
  RtspCamera flaky_camera;
  const std::string steady = steady_camera.url("***");
  const std::string flaky = flaky_camera.url("***");
  auto running = std::async(std::launch::async, [&, urls = steady_camera.url() + " " + flaky_camera.url()] {
    return shell("run p.yaml " + urls + R"( --results - --stats s.json --trace t.json >r.jsonl &
      until [ -e enough ]; do sleep 0.05; done
      kill $!; wait $!)");
  });
  EXPECT_TRUE(gives(steady, 5) && gives(flaky, 5));
  flaky_camera.kill();
  EXPECT_TRUE(gives(steady, 50));
  flaky_camera.start();
  EXPECT_TRUE(gives(flaky, 5));
  folder.write("enough", "");

  const Outcome done = running.get();
  EXPECT_THAT(done, Ends(0, flaky + ": back after"));
  EXPECT_EQ(std::ranges::count_if(results_of(flaky), follows_a_gap), 1);
  std::int64_t accounted = 0;
  for (const Json& line : results_of(steady)) {
    EXPECT_FALSE(follows_a_gap(line));
    EXPECT_THAT(line["utc"].get<std::string>(), ::testing::EndsWith("Z"));
    accounted += line.value("dropped", 0);
    EXPECT_EQ(line["frame"], accounted++);
  }
  for (const std::string& text : {done.err, contents("r.jsonl"), contents("s.json"), contents("t.json")}) {
    EXPECT_THAT(text, HasSubstr(flaky));
    EXPECT_THAT(text, Not(HasSubstr("s3cret")));
  }
}

/// A command that waits until a file has this many lines.
std::string await_lines(const std::string& file, int count) {
  return "until [ $(cat " + file + " 2>/dev/null | wc -l) -ge " + std::to_string(count) + " ]; do sleep 0.05; done\n";
}

TEST_F(Cameras, AfterAKillTheVideoPlaysAndResumeAppendsToTheResults) {
  const RtspCamera camera;
  const std::string command = "run p.yaml " + camera.url() + " --results r.jsonl --save picture=o.mp4 --resume";
  shell(command + " &\n" + await_lines("r.jsonl.partial", 70) + "kill -KILL $!; wait $!");
  EXPECT_FALSE(exists("r.jsonl") || exists("o.mp4"));
  EXPECT_GE(frames_in("o.mp4.partial"), 20);
  const std::string earlier = contents("r.jsonl.partial");

  EXPECT_THAT(shell(command + " --frames 3"), Ends(0, "that the earlier run had done"));
  EXPECT_THAT(contents("r.jsonl"), ::testing::StartsWith(earlier));
  EXPECT_GT(contents("r.jsonl").size(), earlier.size());
  EXPECT_GE(frames_in("o.2.mp4"), 1);
}

TEST_F(Cameras, OneSignalEndsARunWhoseOutputAndMessagesNobodyReads) {
  const RtspCamera camera;
  const Outcome done = shell(R"(
    mkfifo pipe; exec 3<>pipe
    dd if=/dev/zero of=pipe bs=4096 oflag=nonblock
    run p.yaml )" + camera.url() +
                             R"( --results - --save picture=o.mp4 >pipe 2>&1 &
    until [ -s o.mp4.partial ]; do sleep 0.05; done
    kill $!; wait $!)");
  EXPECT_EQ(done.status, 1);
  EXPECT_GE(frames_in("o.mp4"), 1);
}

TEST_F(Cameras, TheExampleRecordsTwoInTwentyLines) {
  const RtspCamera left;
  const RtspCamera right;
  folder.write("view.yaml",
               "skerry: 1\ninputs: [view]\nsteps: {top: {op: reduce_max, in: view}}\noutputs: [view, top]");
  const Outcome done = shell("'" SKERRY_CAMERAS_EXAMPLE "' view.yaml " + left.url() + " " + right.url() + R"( &
    until [ $(find . -name '127*.mp4.partial' -size +0 | wc -l) = 2 ]; do sleep 0.05; done
    )" + await_lines("results.jsonl.partial", 20) +
                             "kill -INT $!; wait $! && cp results.jsonl r.jsonl && ls 127*.mp4");
  ASSERT_THAT(done, Ends(0, ""));
  const Json stats = Json::parse(contents("stats.json"));
  ASSERT_EQ(stats["sources"].size(), 2U);
  for (const Json& source : stats["sources"]) {
    EXPECT_GT(source["frames"], 0);
    EXPECT_EQ(source["frames"], results_of(source["source"]).size());
  }
  std::istringstream videos(done.out);
  int recorded = 0;
  for (std::string video; videos >> video;) recorded += frames_in(video);
  EXPECT_EQ(recorded, stats["frames"]);
  const std::string program = contents(SKERRY_ROOT "/examples/two_cameras/two_cameras.cpp");
  EXPECT_LE(std::ranges::count(program, '\n'), 20);
  EXPECT_THAT(contents(SKERRY_ROOT "/docs/jobs.md"), HasSubstr(program));
}

}
}
