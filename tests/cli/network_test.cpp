#include <fmt/core.h>

#include "program.hpp"
#include "support/servers.hpp"

namespace skerry::test {
namespace {

using testing::AllOf;

class Network : public ProgramTest {
 protected:
  /// What a camera sends of Motion JPEG before it hangs up.
  std::string three_pictures() const {
    shell("ffmpeg -v error -y -i clip.mp4 -frames:v 1 a.jpg");
    const std::string jpeg = contents("a.jpg");
    std::string reply = "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=next\r\n\r\n";
    for (int i = 0; i < 3; ++i)
      reply += fmt::format("--next\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n", jpeg.size(), jpeg);
    return reply;
  }

  /// Runs on a server that gives these replies, one for each connection, and is then silent.
  Outcome run_on(std::vector<std::string> replies, const std::string& options) const {
    const ScriptedServer server(std::move(replies));
    return shell("run p.yaml http://" + server.address() + "/video --results - " + options);
  }
};

TEST_F(Network, TimeoutEndsTheWaitForASilentServer) {
  EXPECT_THAT(run_on({}, "--timeout 0.2"), Ends(1, "no frame came within 0.2 s"));
}

TEST_F(Network, ASignalBeforeTheFirstFrameIsALiveRunsUsualEnd) {
  const ScriptedServer silent;
  EXPECT_THAT(shell("run p.yaml http://" + silent.address() + R"(/video --reconnect always --stats s.json &
      until [ -e s.json.partial ]; do sleep 0.02; done
      kill $!; wait $!)"),
              Ends(0, "stopped after 0 frames"));
  EXPECT_EQ(Json::parse(contents("s.json"))["stopped"], true);
}

TEST_F(Network, ReconnectSaysWhenACameraIsTriedAgain) {
  const std::string camera = three_pictures();
  const std::string busy = "HTTP/1.0 503 Busy\r\n\r\n";
  EXPECT_THAT(run_on({camera, camera}, "--frames 6"), AllOf(Ends(0, "trying again"), Ends(0, "back after")));
  EXPECT_THAT(run_on({camera, camera}, "--frames 6 --reconnect never"), Ends(1, "the connection was lost"));
  EXPECT_THAT(run_on({busy, camera}, "--frames 1"), Ends(1, "5XX"));
  EXPECT_THAT(run_on({busy, camera}, "--frames 1 --reconnect always"),
              AllOf(Ends(0, "trying again"), Ends(0, "1 frame")));
}

TEST_F(Network, FfmpegOptionsReachTheReader) {
  ASSERT_THAT(shell("ffmpeg -v error -i clip.mp4 -frames:v 2 raw.mjpeg"), Ends(0, ""));
  EXPECT_EQ(shell("run p.yaml raw.mjpeg --ffmpeg framerate=4 --results -").lines().at(1)["time"], 0.25);
  EXPECT_THAT(shell("run p.yaml clip.mp4 --ffmpeg speed=4"), Ends(2, "has no option 'speed'"));
}

}  // namespace
}  // namespace skerry::test
