#include <atomic>
#include <ctime>
#include <future>

#include "core/fail.hpp"
#include "media.hpp"
#include "support/servers.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using namespace std::chrono_literals;
using Http = MediaTest;

/// Reads a source on a thread of its own, as a stream does.
class Viewer {
 public:
  explicit Viewer(const std::string& url, const OpenOptions& options = {})
      : source_(open(url, options)), done_(std::async(std::launch::async, [this] { watch(); })) {}
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  ~Viewer() { source_->cancel(); }

  /// Whether this many more frames come, given ample time.
  bool sees(int more) const {
    const int wanted = count_ + more;
    for (int wait = 0; wait < 2000 && count_ < wanted; ++wait) std::this_thread::sleep_for(10ms);
    return count_ >= wanted;
  }
  /// Expects the reading to end within a second, and without an error.
  const std::vector<Frame>& stop() {
    source_->cancel();
    source_->cancel();
    EXPECT_EQ(done_.wait_for(1s), std::future_status::ready);
    EXPECT_NO_THROW(done_.get());
    return frames_;
  }

 private:
  void watch() {
    for (; const std::optional<Frame> frame = source_->read(); ++count_) frames_.push_back(*frame);
  }

  std::shared_ptr<Source> source_;
  std::vector<Frame> frames_;
  std::atomic<int> count_ = 0;
  std::future<void> done_;
};

bool follows_a_gap(const Frame& frame) { return frame.gap > 0; }

TEST(Rtsp, GivesTheChosenFramesAndThenEnds) {
  const RtspCamera camera;
  const Reading reading = read_all(camera.url(), {.start = 0.4, .end = 1.5, .rate = 2});
  ASSERT_EQ(reading.frames.size(), 3) << reading.error;
  EXPECT_EQ(reading.error, "");
  EXPECT_NEAR(reading.frames[2].time - reading.frames[0].time, 1, 0.1);
  EXPECT_NEAR(reading.frames[2].index.value() - reading.frames[0].index.value(), 25, 2);
}

TEST(Rtsp, OneOfTwoCamerasIsKilledAndComesBackWhileTheOtherGoesOn) {
  const RtspCamera steady_camera;
  RtspCamera flaky_camera;
  std::vector<std::string> notes;
  Viewer steady(steady_camera.url());
  Viewer flaky(flaky_camera.url(), {.note = [&](const std::string& note) { notes.push_back(note); }});
  ASSERT_TRUE(flaky.sees(5) && steady.sees(5));
  flaky_camera.kill();
  ASSERT_TRUE(steady.sees(50));
  flaky_camera.start();
  ASSERT_TRUE(flaky.sees(5));

  const std::vector<Frame>& resumed = flaky.stop();
  ASSERT_EQ(std::ranges::count_if(resumed, follows_a_gap), 1);
  const auto back = std::ranges::find_if(resumed, follows_a_gap);
  EXPECT_GT(back->gap, 1.5);
  EXPECT_NEAR(back->time - back[-1].time, back->gap, 1e-6);
  EXPECT_NEAR(back->utc, static_cast<double>(std::time(nullptr)), 30);
  EXPECT_THAT(notes, ElementsAre(EndsWith("trying again"), HasSubstr("back after")));
  EXPECT_THAT(notes, Each(StartsWith(flaky_camera.url("***"))));

  const std::vector<Frame>& unbroken = steady.stop();
  EXPECT_EQ(std::ranges::count_if(unbroken, follows_a_gap), 0);
  for (std::size_t i = 1; i < unbroken.size(); ++i) EXPECT_LT(unbroken[i].utc - unbroken[i - 1].utc, back->gap / 2);
}

TEST(Rtsp, AWrongPasswordIsAnErrorThatDoesNotShowIt) {
  const RtspCamera camera;
  const std::shared_ptr<Source> source = open(camera.url("hunter2"));
  EXPECT_EQ(source->info().name, camera.url("***"));
  EXPECT_TRUE(source->info().live);
  EXPECT_THAT(read_all(*source).error,
              AllOf(StartsWith(camera.url("***")), HasSubstr("401"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(read_all(camera.url(), {.ffmpeg = {{"rtsp_transprt", "udp"}}}).error,
              HasSubstr("no option 'rtsp_transprt'"));
}

TEST(Rtsp, ACameraThatFreezesTimesOutOrIsCancelled) {
  const RtspCamera camera;
  Viewer patient(camera.url());
  const std::shared_ptr<Source> hasty = open(camera.url(), {.timeout = 2, .reconnect = Reconnect::never});
  ASSERT_TRUE(patient.sees(1) && hasty->read());
  camera.freeze();
  EXPECT_THAT(read_all(*hasty).error, EndsWith("no frame came within 2 s"));
  patient.stop();
}

TEST(Rtsp, ACameraThatIsNotThereYetIsAnErrorUnlessAwaited) {
  RtspCamera camera;
  camera.kill();
  EXPECT_THAT(read_all(camera.url()).error, HasSubstr("Connection refused"));
  Viewer given_up(camera.url(), {.reconnect = Reconnect::always});
  Viewer awaited(camera.url(), {.reconnect = Reconnect::always});
  std::this_thread::sleep_for(200ms);
  EXPECT_THAT(given_up.stop(), IsEmpty());
  camera.start();
  EXPECT_TRUE(awaited.sees(2));
}

TEST(Live, AServerThatAcceptsAndNeverAnswersHoldsNobodyUp) {
  const ScriptedServer silent;
  for (const std::string scheme : {"rtsp", "http"}) {
    const std::string url = fmt::format("{}://{}/live", scheme, silent.address());
    Viewer opening(url);
    EXPECT_EQ(read_all(url, {.timeout = 0.2}).error, url + ": no frame came within 0.2 s");
    EXPECT_THAT(opening.stop(), IsEmpty());

    const std::shared_ptr<Source> never_started = open(url);
    never_started->cancel();
    EXPECT_FALSE(never_started->read());
  }
}

TEST_F(Http, AFileIsNotLiveAndEnds) {
  const std::string video = contents_of(clip("a.mp4", 50, "-g 10 -movflags faststart"));
  const std::string reply = fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", video.size(), video);
  const ScriptedServer server({reply, reply.substr(0, reply.size() * 2 / 3), "HTTP/1.1 404 Not Found\r\n\r\n"});
  const std::string url = "http://" + server.address() + "/a.mp4";
  const std::shared_ptr<Source> source = open(url);
  const Reading whole = read_all(*source);
  EXPECT_EQ(std::tuple(whole.frames.size(), whole.error, source->info().live), std::tuple(50, "", false));
  EXPECT_EQ(whole.frames.at(0).utc, 0);
  const Reading cut = read_all(url, {.reconnect = Reconnect::never});
  EXPECT_GT(cut.frames.size(), 10) << cut.error;
  EXPECT_THAT(cut.error, HasSubstr("the connection was lost"));
  EXPECT_THAT(read_all(url).error, HasSubstr("404"));
}

TEST_F(Http, AMotionJpegCameraIsLiveAndReconnects) {
  const std::string jpeg = contents_of(clip("a.jpg", 1));
  std::string reply = "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=next\r\n\r\n";
  for (int i = 0; i < 3; ++i)
    reply += fmt::format("--next\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n", jpeg.size(), jpeg);
  const ScriptedServer server({reply, reply});
  const std::shared_ptr<Source> source = open("http://" + server.address() + "/video", {.frames = 6});
  const Reading reading = read_all(*source);
  ASSERT_EQ(reading.frames.size(), 6) << reading.error;
  EXPECT_TRUE(source->info().live);
  EXPECT_GT(reading.frames[3].gap, 0);
  EXPECT_TRUE(std::ranges::is_sorted(reading.times()));
}

}
}
