// V4L2 and Motion JPEG cameras, and the count of frames that cannot be decoded.
#include "core/fail.hpp"
#include "io/live/dropping_source.hpp"
#include "io/live/undecodable.hpp"
#include "io/sources/sources.hpp"
#include "media.hpp"
#include "support/servers.hpp"
#include "v4l2_driver.hpp"

namespace skerry::test {
namespace {

using namespace testing;

/// The test pattern moves too little to tell frames apart.
constexpr const char* grain = "-vf noise=alls=30:allf=t ";

std::vector<std::int64_t> undecodable_in(const Reading& reading) {
  std::vector<std::int64_t> counts;
  counts.reserve(reading.frames.size());
  for (const Frame& frame : reading.frames) counts.push_back(frame.undecodable);
  return counts;
}

class Camera : public MediaTest {
 protected:
  /// Three different frames, each as a file of its own.
  std::vector<std::string> frames_as(const std::string& extension, const std::string& options) const {
    clip("%d." + extension, 3, grain + options + " -f image2");
    std::vector<std::string> frames;
    for (int i = 1; i <= 3; ++i) frames.push_back(contents_of(folder / fmt::format("{}.{}", i, extension)));
    return frames;
  }
  static std::shared_ptr<Source> open_camera(const V4l2Driver& driver, const OpenOptions& options = {}) {
    return io::live_source({io::Location::Kind::camera, driver.path()}, options);
  }
  static Reading take(Source& source, int count) {
    Reading reading;
    while (count-- > 0) reading.frames.push_back(source.read().value());
    return reading;
  }
  static Reading read_reply(const std::string& type, const std::string& body, OpenOptions options = {}) {
    const ScriptedServer server({"HTTP/1.0 200 OK\r\nContent-Type: " + type + "\r\n\r\n" + body});
    options.reconnect = Reconnect::never;
    return read_all("http://" + server.address() + "/video", options);
  }
};

TEST_F(Camera, V4l2FramesNeitherHoldTheDriversBuffersNorNeedThem) {
  for (const auto& [fourcc, format] : {std::pair("YUYV", "yuyv422"), std::pair("YU12", "yuv420p"),
                                       std::pair("NV12", "nv12"), std::pair("MJPG", "yuvj422p")}) {
    const std::string codec = fmt::format("-c:v {} -pix_fmt {}", *fourcc == 'M' ? "mjpeg -q:v 3" : "rawvideo", format);
    const Reading expected = read_all(clip(std::string(fourcc) + ".nut", 3, grain + codec));
    const V4l2Driver driver(folder / "video0", fourcc, {64, 48}, frames_as(*fourcc == 'M' ? "jpg" : "raw", codec));
    std::shared_ptr<Source> source = open_camera(driver);
    const Reading reading = take(*source, 12);
    EXPECT_TRUE(source->info().live);
    EXPECT_EQ(driver.buffers_lent(), 0) << fourcc;
    source.reset();
    for (int i = 0; i < 12; ++i)
      EXPECT_EQ(max_difference(reading.frames[i].data, expected.frames[i % 3].data), 0) << fourcc << " " << i;
  }
}

TEST_F(Camera, AV4l2CameraComesBackAfterItIsUnplugged) {
  V4l2Driver driver(folder / "video0", "YU12", {64, 48}, frames_as("raw", "-c:v rawvideo -pix_fmt yuv420p"));
  std::vector<std::string> notes;
  const auto plug_in_again = [&](const std::string& note) {
    notes.push_back(note);
    driver.set_plugged(true);
  };
  const std::shared_ptr<Source> source = open_camera(driver, {.note = plug_in_again});
  const Reading before = take(*source, 3);
  driver.set_plugged(false);
  const Reading after = take(*source, 3);
  EXPECT_GT(after.frames[0].gap, 0);
  EXPECT_GT(after.frames[0].time, before.frames[2].time);
  EXPECT_THAT(notes, ElementsAre(EndsWith("trying again"), HasSubstr("back after")));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(max_difference(before.frames[i].data, after.frames[i].data), 0);
}

TEST_F(Camera, TheFramesThatAV4l2DriverSpoilsAreCounted) {
  std::vector<std::string> frames = frames_as("raw", "-c:v rawvideo -pix_fmt yuyv422");
  frames[1].resize(100);
  {
    const V4l2Driver driver(folder / "video0", "YUYV", {64, 48}, frames);
    for (const Deinterlace deinterlace : {Deinterlace::never, Deinterlace::always})
      EXPECT_THAT(undecodable_in(take(*open_camera(driver, {.deinterlace = deinterlace}), 4)), ElementsAre(0, 1, 0, 1));
  }
  const V4l2Driver driver(folder / "video0", "YUYV", {64, 48}, {frames[1]});
  EXPECT_THAT(read_all(*open_camera(driver, {.timeout = 1})).error, HasSubstr("that could not be decoded"));
}

TEST_F(Camera, MotionJpegIsReadHoweverItIsFramed) {
  const std::vector<std::string> jpegs = frames_as("jpg", "");
  const std::string multipart = "multipart/x-mixed-replace; boundary=";
  const std::vector<std::pair<std::string, std::string>> kinds{
      {multipart + "b", "Content-Type: image/jpeg\r\nContent-Length: {size}\r\n\r\n{jpeg}\r\n--b\r\n"},
      {multipart + "\"b b\"", "--b b\r\nContent-Type: image/jpeg\r\n\r\n{jpeg}\r\n"},
      {multipart + "--other", "b\nContent-type:image/jpg\nX-Timestamp: 1.5\n\n{jpeg}\n"},
      {multipart + "b", "--b\r\nContent-Type: image/jpeg\r\nContent-Length: 100\r\n\r\n{jpeg}"},
      {multipart + "b", "--b\r\nContent-Type: image/jpeg\r\nContent-Length: 9{size}\r\n\r\n{jpeg}\r\n"},
      {multipart + "b", "--b\r\nContent-Length: {size}\r\n\r\n{jpeg}\r\n"},
      {multipart + "b", "{jpeg}"},
      {multipart + "b",
       "--b\r\nContent-Type: image/jpeg\r\n\r\n{jpeg}\r\n--b\r\nContent-Type: text/plain\r\n\r\nhi\r\n"},
      {multipart + "b", "--b\r\nContent-Type: image/jpeg\r\n\r\n{jpeg}{thumbnail}\r\n"},
      {multipart + "b", "--b\r\nContent-Type: image/jpeg\r\n\r\n{with_thumbnail}\r\n"},
      {multipart + "b", "--b\r\nContent-Type: image/jpeg\r\n\r\n{without_end}\r\n"},
      {"text/html", "\r\n--b\r\nContent-Type: image/jpeg; charset=binary\r\n\r\n{jpeg}\r\n"}};
  const std::string thumbnail = contents_of(clip("small.jpg", 1, "-s 16x16"));
  const std::string segment = fmt::format("\xff\xe5{}{}{}", static_cast<char>((thumbnail.size() + 2) / 256),
                                          static_cast<char>((thumbnail.size() + 2) % 256), thumbnail);
  const Reading expected = read_reply(multipart + "b", jpegs[0] + jpegs[1] + jpegs[2]);
  ASSERT_EQ(expected.frames.size(), 3) << expected.error;
  EXPECT_GT(max_difference(expected.frames[0].data, expected.frames[1].data), 0);
  for (const auto& [type, part] : kinds) {
    std::string body;
    for (const std::string& jpeg : jpegs)
      body += fmt::format(fmt::runtime(part), fmt::arg("size", jpeg.size()), fmt::arg("jpeg", jpeg),
                          fmt::arg("thumbnail", thumbnail), fmt::arg("without_end", jpeg.substr(0, jpeg.size() - 2)),
                          fmt::arg("with_thumbnail", jpeg.substr(0, 2) + segment + jpeg.substr(2)));
    const Reading reading = read_reply(type, body);
    ASSERT_THAT(undecodable_in(reading), ElementsAre(0, 0, 0)) << part << reading.error;
    for (int i = 0; i < 3; ++i) EXPECT_EQ(max_difference(reading.frames[i].data, expected.frames[i].data), 0) << part;
  }
}

TEST_F(Camera, UndecodableFramesKeepTheirNumbersWhereverTheyFall) {
  const std::map<char, std::string> parts{{'g', frames_as("jpg", "")[0]}, {'z', std::string(3000, '\0')}, {'e', ""}};
  std::string body;
  for (const char kind : std::string("zggzzgegczz"))
    body += "--b\r\nContent-Type: image/jpeg\r\n\r\n" + (kind == 'c' ? parts.at('g').substr(0, 30) : parts.at(kind)) +
            "\r\n";
  const std::string reply = "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=b\r\n\r\n" + body;
  const ScriptedServer server({reply, reply, reply});
  const std::string url = "http://" + server.address() + "/video";

  const Reading twice = read_all(url, {.frames = 5});
  EXPECT_THAT(undecodable_in(twice), ElementsAre(1, 0, 2, 1, 4));
  EXPECT_THAT(twice.frames, ElementsAre(Field(&Frame::index, 1), Field(&Frame::index, 2), Field(&Frame::index, 5),
                                        Field(&Frame::index, 7), Field(&Frame::index, 12)));

  const std::shared_ptr<Source> sampled = open(url, {.frames = 9, .reconnect = Reconnect::never, .rate = 0.001});
  EXPECT_THAT(undecodable_in(read_all(*sampled)), ElementsAre(1));
  EXPECT_EQ(io::dropped_at_end(*sampled), 6);
}

TEST_F(Camera, EveryPacketOfDamagedH264IsAFrameOrIsCounted) {
  clip("a.mp4", 100, "-c:v libx264 -g 20");
  for (const std::string noise : {"", R"(-bsf:v 'noise=amount=eq(mod(n\,12)\,11)')"}) {
    const std::string stream =
        ffmpeg("-i a.mp4 -c copy -flvflags no_duration_filesize " + noise, noise.empty() ? "clean.flv" : "noisy.flv");
    const ScriptedServer server({"HTTP/1.0 200 OK\r\n\r\n" + contents_of(stream)});
    const std::shared_ptr<Source> source = open("http://" + server.address() + "/a", {.reconnect = Reconnect::never});
    const Reading reading = read_all(*source);
    std::int64_t lost = io::dropped_at_end(*source);
    for (const Frame& frame : reading.frames) lost += frame.undecodable;
    EXPECT_EQ(lost > 0, !noise.empty());
    EXPECT_EQ(std::ssize(reading.frames) + lost, 100) << reading.error;
  }
}

TEST(UndecodableFrames, JoiningLateFieldsAndANewClockAreNoLoss) {
  io::UndecodableFrames frames;
  const auto send = [&](std::initializer_list<std::int64_t> times, int flags = 0) {
    for (const std::int64_t time : times) frames.sent({.pts = time, .flags = flags});
  };
  send({98, 99});
  send({100}, AV_PKT_FLAG_KEY);
  send({103, 101, 102, 0, 1, 2, 3});
  for (const int time : {100, 101, 102, 103}) EXPECT_EQ(frames.received(time, false), 0);
  for (const int time : {0, 2}) EXPECT_EQ(frames.received(time, true), 0);
  send({6, 4, 5});
  EXPECT_EQ(frames.received(4, false), 0);
  EXPECT_EQ(frames.received(6, false), 1);
  EXPECT_EQ(frames.drained(), 0);
}

}
}
