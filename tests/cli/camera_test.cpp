#include <future>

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

}
}
