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

TEST_F(Network, UndecodableFramesAreDroppedOnesToTheVeryEnd) {
  const std::string camera = three_pictures();
  const std::string spoilt = "--next\r\nContent-Type: image/jpeg\r\n\r\n" + std::string(3000, '\0') + "\r\n";
  const std::string reply = camera + spoilt + spoilt + camera.substr(camera.find("--next")) + spoilt;
  const std::string options = "--reconnect never --stats s.json --summary t.json";
  // A slow run may drop more.
  std::vector<Json> lines = run_on({reply}, options).lines();
  ASSERT_GE(lines.size(), 2);
  lines.pop_back();
  int accounted = 0;
  for (const Json& line : lines) {
    accounted += line.value("dropped", 0);
    EXPECT_EQ(line["frame"], accounted++);
  }
  EXPECT_EQ(accounted, 8);
  EXPECT_EQ(Json::parse(contents("s.json"))["dropped"], 9 - lines.size());

  EXPECT_EQ(run_on({reply}, options + " --rate 0.001").lines().size(), 2);
  EXPECT_EQ(Json::parse(contents("s.json"))["dropped"], 3);
  EXPECT_THAT(contents("t.json"), testing::HasSubstr("\"dropped\": 3"));
}

TEST_F(Network, NoSecretOfAUrlReachesAnyOutput) {
  const std::string camera = three_pictures();
  const std::string playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts?st=SECRET4\n#EXT-X-ENDLIST\n";
  const ScriptedServer server({camera, camera, "HTTP/1.0 200 OK\r\n\r\n" + playlist, "HTTP/1.0 403 No\r\n\r\n"});
  const std::string url = "'http://me:SECRET1@" + server.address() + "/v?sig=SECRET2&anything=SECRET3&channel=2'";
  const Outcome done = shell("mkdir out; url=" + url + R"(
    run p.yaml "$url" --frames 5 --results out/r.csv --stats out/s.json --trace out/t.json --summary out/u.json \
      --save 'picture=out/{source}.mp4'
    run p.yaml "$url" --results -
    run p.yaml "$url" --timeout 0.1 --results -
    run "$url"; run p.yaml --timeout "$url"; run p.yaml clip.mp4 --results "$url"; skerry "$url"
    run p.yaml clip.mp4 --save "$url"
    ls out; cat out/*.csv out/*.json)");
  EXPECT_THAT(done.out, AllOf(testing::HasSubstr("channel_2.mp4"), testing::HasSubstr("a.ts?st=***")));
  EXPECT_THAT(done.out + done.err, testing::Not(testing::HasSubstr("SECRET")));
}

TEST_F(Network, ResumeKnowsASourceByTheNameThatAnEarlierReleaseGaveIt) {
  const ScriptedServer server({three_pictures()});
  const std::string url = "http://" + server.address() + "/v?sig=abcdef&token=";
  folder.write("r.jsonl", R"({"source": ")" + url +
                              R"(***", "frame": 41, "time": 1.0, "outputs": {"size": 176}})"
                              "\n");
  const std::vector<Json> lines =
      shell("run p.yaml '" + url + "x' --frames 1 --results r.jsonl --resume; cat r.jsonl").lines();
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[1]["frame"], 42);
  EXPECT_THAT(lines[1]["source"].get<std::string>(), testing::Not(testing::HasSubstr("abcdef")));
}

TEST_F(Network, FfmpegOptionsReachTheReader) {
  ASSERT_THAT(shell("ffmpeg -v error -i clip.mp4 -frames:v 2 raw.mjpeg"), Ends(0, ""));
  EXPECT_EQ(shell("run p.yaml raw.mjpeg --ffmpeg framerate=4 --results -").lines().at(1)["time"], 0.25);
  EXPECT_THAT(shell("run p.yaml clip.mp4 --ffmpeg speed=4"), Ends(2, "has no option 'speed'"));
}

}  // namespace
}  // namespace skerry::test
