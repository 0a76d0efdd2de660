// Each live protocol, against a real sender.
#include <filesystem>
#include <future>

#include "core/fail.hpp"
#include "io/ffmpeg/ffmpeg.hpp"
#include "peers.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using namespace std::chrono_literals;

class Protocols : public MediaTest {
 protected:
  /// Stopping must end a read that waits.
  static void expect_quick_stop(const std::string& url, const OpenOptions& options = {}) {
    const std::shared_ptr<Source> source = open(url, options);
    std::future<Reading> reading = std::async(std::launch::async, [&] { return read_all(*source); });
    ASSERT_EQ(reading.wait_for(150ms), std::future_status::timeout) << reading.get().error;
    source->cancel();
    EXPECT_EQ(reading.wait_for(2s), std::future_status::ready) << url;
    EXPECT_EQ(reading.get().error, "");
  }

  /// A sender takes a moment to listen.
  const OpenOptions patient{.frames = 20, .timeout = 30, .reconnect = Reconnect::always};
};

TEST_F(Protocols, LiveHlsAndDashComeAtThePaceOfTheirTimestamps) {
  const std::map<std::string, std::string> outputs{
      {"ts.m3u8", "-hls_time 0.4 -hls_list_size 0"},
      {"mp4.m3u8", "-hls_time 0.4 -hls_list_size 0 -hls_segment_type fmp4"},
      {"timeline.mpd", "-seg_duration 0.4"},
      {"numbers.mpd", "-seg_duration 0.4 -use_timeline 0 -init_seg_name n.m4s -media_seg_name 'n$Number$.m4s'"}};
  std::string arguments;
  for (const auto& [name, options] : outputs)
    arguments += fmt::format(" -c:v libx264 -preset ultrafast -tune zerolatency -g 10 {} {}", options, name);
  const Peer encoder(folder, sender(arguments));
  const Peer server(folder, web_server());
  std::map<std::string, std::future<Reading>> readings;
  for (const auto& [name, options] : outputs) {
    ASSERT_TRUE(eventually([&, &name = name] { return std::filesystem::exists(folder / name); }));
    readings[name] = std::async(std::launch::async, [url = fmt::format("http://{}/{}", server.address(), name)] {
      return read_all(url, {.frames = 40, .timeout = 30});
    });
  }
  for (auto& [name, future] : readings) {
    const Reading reading = future.get();
    ASSERT_TRUE(are_unbroken(reading, 40)) << name;
    for (int i = 8; i < 40; ++i) EXPECT_GT(reading.frames[i].utc - reading.frames[i - 8].utc, 0.15) << name;
  }
  // Nobody polls without a pause.
  EXPECT_LT(std::ranges::count(server.printed(), '\n'), 400);
  expect_quick_stop("http://" + server.address() + "/ts.m3u8");
  expect_quick_stop("http://" + server.address() + "/timeline.mpd");
}

TEST_F(Protocols, AnSdpFileIsLiveWhetherLocalOrServed) {
  const Peer encoder(
      folder, sender(fmt::format("-f rtp -sdp_file a.sdp 'rtp://127.0.0.1:{}?localaddr=127.0.0.1'", free_port() & ~1)));
  const Peer server(folder, web_server());
  ASSERT_TRUE(eventually([&] { return contents_of(folder / "a.sdp").find("rtpmap") != std::string::npos; }));
  const OpenOptions options{.frames = 15, .timeout = 30, .ffmpeg = {{"localaddr", "127.0.0.1"}}};
  for (const std::string& input : {folder / "a.sdp", "http://" + server.address() + "/a.sdp"}) {
    const std::shared_ptr<Source> source = open(input, options);
    EXPECT_TRUE(are_unbroken(read_all(*source), 15)) << input;
    EXPECT_TRUE(source->info().live);
  }
  expect_quick_stop(folder / "a.sdp", {.ffmpeg = options.ffmpeg});
}

TEST_F(Protocols, SrtWithAPassphrase) {
  const std::string url = fmt::format("srt://127.0.0.1:{}?passphrase=0123456789ab", free_port());
  if (avio_find_protocol_name(url.c_str()) == nullptr) {
    EXPECT_THAT(read_all(url, patient).error, HasSubstr("built without SRT"));
    GTEST_SKIP() << "this FFmpeg has no SRT";
  }
  expect_quick_stop(url, patient);
  const Peer encoder(folder, sender("-f mpegts '" + url + "&mode=listener'"));
  EXPECT_TRUE(are_unbroken(read_all(url, patient), 20));
}

TEST_F(Protocols, Rtmp) {
  const std::string url = fmt::format("rtmp://127.0.0.1:{}/live/door", free_port());
  const Peer encoder(folder, sender("-f flv -listen 1 " + url));
  EXPECT_TRUE(are_unbroken(read_all(url, patient), 20));
}

TEST_F(Protocols, TheFramesThatFfmpegHoldsComeOutWhenASenderFallsSilent) {
  clip("a.ts", 50, "-c:v libx264 -g 10");
  const std::string url = fmt::format("tcp://127.0.0.1:{}", free_port());
  const Peer sends_and_waits(folder, fmt::format(R"py(/usr/bin/python3 -c "import socket, time
server = socket.create_server(('127.0.0.1', {})); print(1, flush=True)
client = server.accept()[0]; client.sendall(open('a.ts', 'rb').read()); time.sleep(60)")py",
                                                 url.substr(url.rfind(':') + 1)));
  sends_and_waits.port();
  const Reading reading = read_all(url, {.timeout = 1, .reconnect = Reconnect::never});
  EXPECT_EQ(reading.frames.size(), 50);
  EXPECT_THAT(reading.error, EndsWith("no frame came within 1 s"));
}

TEST_F(Protocols, RtspTakesTheTransportThatTheCameraHasAndTearsItsSessionDown) {
  for (const std::string transport : {"udp", "tcp"}) {
    const Peer camera(folder, rtsp_server(transport));
    const std::string url = "rtsp://admin:s3cret@" + camera.address() + "/live";
    const auto teardowns = [&] { return std::ranges::count(camera.printed(), '\n') - 1; };
    const Reading reading = read_all(url, {.frames = 10});
    EXPECT_EQ(reading.frames.size(), 10) << reading.error;
    EXPECT_THAT(reading.frames, Each(Field(&Frame::undecodable, 0)));
    EXPECT_TRUE(eventually([&] { return teardowns() == 1; })) << transport;

    const std::shared_ptr<Source> stopped = open(url, {.ffmpeg = {{"rtsp_transport", transport}}});
    ASSERT_TRUE(stopped->read());
    stopped->cancel();
    EXPECT_FALSE(stopped->read());
    EXPECT_TRUE(eventually([&] { return teardowns() == 2; })) << transport;
  }
}

}
}
