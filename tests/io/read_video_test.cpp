#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <future>
#include <set>

#include "core/buffer_pool.hpp"
#include "core/fail.hpp"
#include "media.hpp"
#include "support/turned_copy.hpp"

namespace skerry::test {
namespace {

using namespace testing;
using namespace std::chrono_literals;
using ReadVideo = MediaTest;

std::string bytes_of(const Image& image) {
  std::string bytes;
  for (int plane = 0; plane < image.format().planes(); ++plane) {
    const Tensor packed = image.tensor(plane).packed();
    bytes.append(reinterpret_cast<const char*>(packed.data()), packed.bytes());
  }
  return bytes;
}

std::string bytes_of(const Reading& reading) {
  std::string bytes;
  for (const Frame& frame : reading.frames) bytes += bytes_of(frame.data.image());
  return bytes;
}

TEST_F(ReadVideo, ADecoderThatTheMachineLacksIsAnErrorAtOnce) {
  const std::string path = clip("a.mp4", 2);
  const auto error_with = [&](const std::string& decoder) {
    return error_of([&] { open(path, {.decoder = decoder}); });
  };
  EXPECT_THAT(error_with("cudda"), AllOf(HasSubstr("there is no decoder 'cudda'"), HasSubstr("'cuda'")));
  for (const std::string decoder : {"cuda:99", "vaapi:/nonexistent"})
    EXPECT_THAT(error_with(decoder),
                AllOf(HasSubstr("the decoder " + decoder + " is not available"), HasSubstr("in software")));
}

TEST_F(ReadVideo, GivesFfmpegsOwnPlanesOnAnyNumberOfThreads) {
  const std::string path = clip("a.mp4", 20);
  const std::string wanted = contents_of(ffmpeg("-i a.mp4 -f rawvideo", "a.raw"));
  for (const int threads : {1, 4}) EXPECT_TRUE(bytes_of(read_all(path, {.threads = threads})) == wanted) << threads;
  const SourceInfo info = open(path)->info();
  EXPECT_EQ(std::tuple(info.name, info.rate, info.frames, info.single, info.live),
            std::tuple(path, 25, 20, false, false));
  EXPECT_THAT(read_all(path, {.frames = 3}).times(), ElementsAre(0, 0.04, 0.08));
}

TEST_F(ReadVideo, KeepsOrApproachesEachLayout) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"nv12", "nv12 u8"},         {"yuv422p", "i422 u8"},  {"yuv444p10le", "i444 u16"}, {"yuva420p", "i420 u8"},
      {"yuyv422", "i422 u8"},      {"yuv411p", "i422 u8"},  {"yuv440p", "i444 u8"},      {"nv21", "i420 u8"},
      {"yuv420p12le", "i420 u16"}, {"gray12le", "gray u8"}, {"gbrp10le", "bgr u8"},      {"rgb565le", "bgr u8"}};
  std::string outputs;
  for (const auto& [layout, wanted] : cases) outputs += fmt::format("-c:v rawvideo -pix_fmt {0} {0}.nut ", layout);
  ffmpeg("-f lavfi -i color=0x808080:s=32x16:d=0.04 " + outputs + "-f null", "-");
  for (const auto& [layout, wanted] : cases) {
    const Image image = first_image(folder / (layout + ".nut"));
    EXPECT_THAT(to_string(image.format()), StartsWith(wanted)) << layout;
    const double scale = image.format().dtype == DType::u16 ? 4 : 1;
    for (int plane = 0; plane < image.format().planes(); ++plane)
      EXPECT_THAT(image.tensor(plane).numbers(), Each(DoubleNear(128 * scale, 4 * scale))) << layout;
  }
}

TEST_F(ReadVideo, ConvertsBt709ByItsTag) {
  const std::string path = ffmpeg(
      "-f lavfi -i nullsrc=s=32x32:d=0.04,format=yuv420p,geq=63:102:240 -vf setparams=colorspace=bt709:range=tv -qp 0",
      "a.mp4");
  EXPECT_EQ(to_string(first_image(path).format()), "i420 u8 bt709 limited");
  save_copy(path, folder / "red.png");
  const Image red = first_image(folder / "red.png");
  EXPECT_THAT(std::vector<double>(red.row(9), red.row(9) + 3), Pointwise(DoubleNear(2), {0, 0, 255}));
  EXPECT_EQ(to_string(first_image(clip("b.mkv", 1, "-colorspace bt2020nc -color_range pc")).format()),
            "i420 u8 bt2020 full");
}

TEST_F(ReadVideo, TurnsAsFfmpegDoes) {
  const std::string plain = clip("a.mp4", 2);
  for (const int degrees : {90, 180, 270}) {
    const std::string path = ffmpeg(turned_copy("a.mp4", degrees), "turned.mp4");
    EXPECT_EQ(first_image(path).size(), (degrees == 180 ? Size{64, 48} : Size{48, 64}));
    EXPECT_TRUE(bytes_of(read_all(path)) == contents_of(ffmpeg("-i turned.mp4 -f rawvideo", "a.raw"))) << degrees;
    EXPECT_TRUE(first_image(path, {.upright = false}) == first_image(plain));
  }
}

TEST_F(ReadVideo, MirrorsByTheTracksMatrix) {
  std::string bytes = contents_of(clip("a.mp4", 1));
  // The matrix's first number, 1.0, becomes -1.0.
  bytes.replace(bytes.rfind("tkhd") + 44, 2, "\xff\xff");
  EXPECT_TRUE(bytes_of(read_all(folder.write("mirrored.mp4", bytes))) ==
              contents_of(ffmpeg("-i a.mp4 -vf hflip -f rawvideo", "a.raw")));
}

TEST_F(ReadVideo, TimeIsTheTimestampOrElseIndexOverRate) {
  EXPECT_THAT(read_all(clip("uneven.mkv", 4, "-vf setpts=N*N -fps_mode passthrough")).times(),
              ElementsAre(0, 0.04, 0.16, 0.36));
  EXPECT_THAT(read_all(clip("bare.264", 5)).times(), ElementsAre(0, 0.04, 0.08, 0.12, 0.16));
}

TEST_F(ReadVideo, TakesTheMovingTrackRatherThanCoverArt) {
  ffmpeg("-f lavfi -i color=s=200x200 -frames:v 1", "cover.jpg");
  const Reading reading = read_all(
      clip("a.mp4", 5,
           "-i cover.jpg -f lavfi -i sine=d=0.2 -map 2 -map 1 -map 0 -c:v:0 copy -disposition:v:0 attached_pic"));
  ASSERT_EQ(reading.frames.size(), 5);
  EXPECT_EQ(reading.frames[0].data.image().width(), 64);
}

TEST_F(ReadVideo, FollowsChangesOfSizeAndFormat) {
  const std::string first = contents_of(clip("a.ts", 10, "-c:v libx264"));
  const std::string second = contents_of(clip("b.ts", 10, "-c:v libx264 -s 32x16 -pix_fmt yuv444p"));
  const Reading reading = read_all(folder.write("joined.ts", first + second));
  EXPECT_EQ(reading.error, "");
  ASSERT_EQ(reading.frames.size(), 20);
  EXPECT_EQ(to_string(reading.frames[9].data.type()), "image 64x48 i420 u8 bt601 limited");
  EXPECT_EQ(to_string(reading.frames[10].data.type()), "image 32x16 i444 u8 bt601 limited");
}

TEST_F(ReadVideo, ARecordingMayStartBetweenKeyFrames) {
  clip("a.ts", 30, "-c:v libx264 -g 10 -bf 0");
  const Reading reading = read_all(ffmpeg("-i a.ts -ss 0.1 -c copy -copyinkf", "late.ts"));
  EXPECT_EQ(reading.error, "");
  EXPECT_EQ(reading.frames.size(), 20);
}

TEST_F(ReadVideo, ACutFileGivesItsFramesAndThenAnError) {
  const std::string options = "-c:v libx264 -g 10 -bf 0";
  clip("a.ts", 50, fmt::format("{0} -movflags faststart a.mp4 {0} a.mkv {0} a.avi {0} a.flv {0} a.m2ts {0}", options));
  for (const std::string name : {"a.mp4", "a.mkv", "a.avi", "a.flv", "a.m2ts", "a.ts"}) {
    const std::string whole = contents_of(folder / name);
    EXPECT_EQ(read_all(folder / name).error, "");
    const std::string path = folder.write("cut" + name, whole.substr(0, (whole.size() * 2 / 3) + 1));
    const Reading reading = read_all(path);
    EXPECT_THAT(reading.frames.size(), AllOf(Gt(15), Lt(45))) << name;
    EXPECT_THAT(reading.error, StartsWith(path + ": it is damaged"));
  }
}

TEST_F(ReadVideo, GoesOnAfterDamageAndReportsItAtTheEnd) {
  std::string bytes = contents_of(clip("a.mp4", 50, "-g 10"));
  bytes.replace(bytes.size() / 3, 1500, 1500, '\xff');
  internal::CaptureStderr();
  const Reading reading = read_all(folder.write("damaged.mp4", bytes));
  EXPECT_EQ(internal::GetCapturedStderr(), "");
  EXPECT_EQ(reading.frames.back().time, 1.96);
  EXPECT_THAT(reading.error, HasSubstr("it is damaged"));
}

TEST_F(ReadVideo, SaysWhyAFileCannotBeOpened) {
  const auto error = [&](const std::string& path) { return error_of([&] { open(path); }); };
  EXPECT_THAT(error(folder / "none.mp4"), EndsWith("none.mp4: cannot open it: No such file or directory"));
  EXPECT_THAT(error(folder.write("empty.mp4", "")), EndsWith("empty.mp4: the file is empty"));
  EXPECT_THAT(error(folder.write("notes.txt", std::string(5000, 'a'))), HasSubstr("notes.txt: it is"));
  EXPECT_THAT(error(ffmpeg("-f lavfi -i sine=d=0.1", "a.wav")), EndsWith("a.wav: it has no video track"));
  EXPECT_THAT(error(folder.write("cut.mp4", contents_of(clip("a.mp4", 5)).substr(0, 900))), HasSubstr("cut short"));
  EXPECT_THAT(error(folder.write("huge.y4m", "YUV4MPEG2 W12000 H9000 F25:1\nFRAME\n")),
              HasSubstr("12000x9000, over the limit"));
}

TEST_F(ReadVideo, ANameIsNeverAProtocolAnOptionOrAPattern) {
  const std::string video = contents_of(clip("a.mp4", 2));
  const std::string picture = contents_of(clip("1.png", 1));
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder / "");
  for (const std::string name : {"concat:1.png", "pipe:0", "-i.mp4", "12:30 ビデオ.mp4", "data:a.mp4"}) {
    folder.write(name, video);
    EXPECT_EQ(read_all(name).frames.size(), 2) << name;
  }
  folder.write("2.png", picture);
  for (const std::string name : {"%d.png", "*.png", "%*.png"}) {
    folder.write(name, picture);
    EXPECT_EQ(read_all(name).frames.size(), 1) << name;
  }
  std::filesystem::current_path(before);
}

TEST_F(ReadVideo, ASteadyStreamTakesNoNewFrameBuffers) {
  clip("a.mp4", 100, "-s 128x96");
  const std::shared_ptr<Source> turned = open(ffmpeg(turned_copy("a.mp4", 90), "turned.mp4"));
  turned->read();
  const std::int64_t before = buffers_allocated();
  while (turned->read()) {
  }
  EXPECT_EQ(buffers_allocated(), before);

  const std::shared_ptr<Source> plain = open(folder / "a.mp4", {.threads = 1});
  std::set<const void*> buffers;
  while (const std::optional<Frame> frame = plain->read()) buffers.insert(frame->data.image().plane().data);
  EXPECT_LT(buffers.size(), 12);
  EXPECT_EQ(buffers_allocated(), before);
}

TEST_F(ReadVideo, ReadsStandardInput) {
  const std::string video = contents_of(clip("a.mkv", 5));
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], video.data(), video.size()), video.size());
  close(ends[1]);
  const int saved = dup(STDIN_FILENO);
  dup2(ends[0], STDIN_FILENO);
  const Reading reading = read_all("-");
  dup2(saved, STDIN_FILENO);
  close(saved);
  close(ends[0]);
  EXPECT_EQ(reading.error, "");
  EXPECT_EQ(reading.frames.size(), 5);
}

TEST_F(ReadVideo, AnMp4ThatAPipeCannotCarrySaysSo) {
  clip("last.mp4", 10, "-qp 0 -s 320x240 -movflags faststart first.mp4 -qp 0 -s 320x240 -vf noise=alls=40");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const auto through_pipe = [&](const std::string& command) {
    std::future<std::string> writer = std::async(std::launch::async, [&] { return shell(command + " >pipe; true"); });
    Reading reading = read_all(folder / "pipe");
    writer.get();
    return reading;
  };
  EXPECT_THAT(through_pipe("cat last.mp4").error, HasSubstr("its index comes after its frames"));
  EXPECT_EQ(through_pipe("cat first.mp4").frames.size(), 10);
  EXPECT_THAT(through_pipe("head -c 20000 first.mp4").error, HasSubstr("cut short"));
}

TEST_F(ReadVideo, CancelEndsTheWaitOnASilentPipe) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::shared_ptr<Source> source = open(folder / "pipe");
  std::future<Reading> reading = std::async([&] { return read_all(*source); });
  EXPECT_EQ(reading.wait_for(100ms), std::future_status::timeout);
  source->cancel();
  EXPECT_EQ(reading.wait_for(1s), std::future_status::ready);
  EXPECT_EQ(reading.get().error, "");
}

}
}
