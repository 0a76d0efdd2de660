#include <sys/stat.h>

#include <cmath>
#include <future>

#include "core/fail.hpp"
#include "media.hpp"

namespace skerry::test {
namespace {

using namespace testing;

class SaveVideo : public MediaTest {
 protected:
  /// The times at which a player would make a sound after silence.
  std::vector<double> tones_in(const std::string& name, const std::string& filters = "") const {
    constexpr int rate = 8000;
    const std::string samples = contents_of(ffmpeg(
        fmt::format("-i {} -af '{}aresample={}:async=1:first_pts=0' -ac 1 -f u8", name, filters, rate), "sound.raw"));
    std::vector<double> starts;
    for (int i = 0, last_loud = -rate; i < std::ssize(samples); ++i) {
      if (std::abs(static_cast<unsigned char>(samples[i]) - 128) <= 6) continue;
      if (i - std::exchange(last_loud, i) > rate / 5) starts.push_back(static_cast<double>(i) / rate);
    }
    EXPECT_FALSE(starts.empty()) << name;
    return starts;
  }
};

TEST_F(SaveVideo, KeepsTimingAndColourTags) {
  const std::string input = clip("a.mp4", 6,
                                 "-vf setpts=N*N,setsar=4/3 -fps_mode passthrough -colorspace bt2020nc -color_range pc "
                                 "-color_primaries bt2020 -color_trc arib-std-b67");
  const std::string tags = "stream=sample_aspect_ratio,color_range,color_space,color_transfer,color_primaries";
  save_copy(input, folder / "b.mp4");
  EXPECT_EQ(read_all(folder / "b.mp4").times(), read_all(input).times());
  EXPECT_EQ(probe("b.mp4", "v", tags), probe("a.mp4", "v", tags));
  save_all(folder / "drawn.mp4", {noise(PixelFormat::of(Color::bgr), {64, 48})}, {.source = open(input)->info()});
  EXPECT_EQ(probe("drawn.mp4", "v", tags), probe("a.mp4", "v", tags));
}

TEST_F(SaveVideo, KeepsTheSoundPacketForPacket) {
  const std::string input = clip("a.mp4", 25, "-f lavfi -i sine=d=1.5");
  save_copy(input, folder / "b.mp4");
  const std::string packets = "packet=pts_time,data_hash -show_data_hash md5";
  EXPECT_EQ(probe("b.mp4", "a", packets), probe("a.mp4", "a", packets));
  save_copy(input, folder / "short.mp4", {.frames = 10});
  EXPECT_NEAR(std::stod(probe("short.mp4", "a", "stream=duration")), 0.4, 0.05);
}

TEST_F(SaveVideo, SoundThatMp4CannotHoldBecomesAacAndStaysInStep) {
  // A tone from 0.5 s on, in a file whose clock starts at 7 s.
  const std::string input =
      clip("a.mkv", 25, "-f lavfi -i sine=d=0.5:r=22050,adelay=500 -c:a pcm_s16le -output_ts_offset 7");
  save_copy(input, folder / "b.mp4");
  EXPECT_EQ(probe("b.mp4", "a", "stream=codec_name"), "aac");
  EXPECT_EQ(read_all(folder / "b.mp4").frames.at(0).time, 0);
  EXPECT_THAT(tones_in("b.mp4"), Pointwise(DoubleNear(0.005), {0.5}));
  EXPECT_NEAR(std::stod(probe("b.mp4", "a", "stream=duration")), 1, 0.025);
}

TEST_F(SaveVideo, SoundThatFfmpegWouldRefuseOrMoveStaysInStep) {
  const std::string tone = "-f lavfi -i sine=d=0.3,adelay=700 ";
  clip("twelve_channels.mkv", 25,
       tone + "-ar 11025 -c:a mp3 low_rate.avi -af 'aselect=not(between(t\\,0.1\\,0.5))' -c:a flac gap.mkv " +
           "-af 'pan=12C|c0=c0|c1=c0' -c:a pcm_s16le");
  for (const std::string name : {"low_rate.avi", "gap.mkv", "twelve_channels.mkv"}) {
    save_copy(folder / name, folder / "b.mp4");
    EXPECT_THAT(tones_in("b.mp4"), Pointwise(DoubleNear(0.02), tones_in(name, "pan=1c|c0=c0,"))) << name;
  }
}

TEST_F(SaveVideo, JoinedRecordingsKeepTheirSoundInStep) {
  // The first is copied. The second is converted, and changes its format at each seam.
  for (const auto& [codec, change] : {std::pair{"aac", ""}, {"mp2", "-ac 2 -ar 48000"}}) {
    const std::string sound = fmt::format("-f lavfi -i sine=d=0.2,adelay=500,apad=whole_dur=1 -c:a {} ", codec);
    const std::string first = contents_of(clip("a.ts", 25, sound));
    const std::string second = contents_of(clip("b.ts", 25, sound + change));
    save_copy(folder.write("joined.ts", fmt::format("{0}{1}{0}", first, second)), folder / "c.mp4");
    const std::vector<double> times = read_all(folder / "c.mp4").times();
    ASSERT_EQ(times.size(), 75);
    EXPECT_THAT(tones_in("c.mp4"), Pointwise(DoubleNear(0.1), {times[0] + 0.5, times[25] + 0.5, times[50] + 0.5}))
        << codec;
  }
}

TEST_F(SaveVideo, AStrayTimestampMovesNoOtherFrame) {
  const std::unique_ptr<Sink> sink = save("out", folder / "b.mp4", {.source = open(clip("a.mp4", 6))->info()});
  for (const double time : {0.0, 0.12, 0.04, 0.08, 0.16, 0.2})
    sink->write(result_of(noise(PixelFormat::of(Color::gray), {8, 8}), 0, time));
  sink->finish();
  EXPECT_THAT(read_all(folder / "b.mp4").times(), Pointwise(DoubleNear(1e-3), {0.0, 0.12, 0.12, 0.12, 0.16, 0.2}));
}

TEST_F(SaveVideo, PicturesOfAnySizeFollowAtTheRate) {
  std::filesystem::create_directory(folder / "photos");
  save_all(folder / "photos/1.png", {noise(PixelFormat::of(Color::bgr), {32, 16})});
  save_all(folder / "photos/2.jpg", {noise(PixelFormat::of(Color::bgr), {7, 9})});
  save_all(folder / "photos/3.png", {noise(PixelFormat::of(Color::gray), {50, 50})});
  save_copy(folder / "photos", folder / "a.mp4");
  EXPECT_THAT(read_all(folder / "a.mp4").times(), ElementsAre(0, 0.04, 0.08));
  EXPECT_EQ(probe("a.mp4", "v", "stream=width,height,duration"), "32,16,0.120000");
  save_copy(folder.write("list.txt", "photos/3.png\nphotos/1.png"), folder / "b.mp4");
  EXPECT_EQ(probe("b.mp4", "v", "stream=width,height,duration"), "50,50,0.080000");
}

TEST_F(SaveVideo, PlaysWhileItIsUnfinishedAndEndsAsAnOrdinaryMp4) {
  const std::string input = clip("a.mp4", 100, "-f lavfi -i sine=d=4");
  const std::shared_ptr<Source> source = open(input);
  const std::unique_ptr<Sink> sink = save("out", folder / "b.mp4", {.source = source->info(), .threads = 1});
  for (const Frame& frame : read_all(*source).frames) sink->write(result_of(frame.data, 0, frame.time));
  const Reading unfinished = read_all(folder / "b.mp4.partial");
  sink->finish();

  const Reading finished = read_all(folder / "b.mp4");
  EXPECT_EQ(finished.times(), read_all(input).times());
  EXPECT_EQ(unfinished.error + finished.error, "");
  ASSERT_GE(unfinished.frames.size(), 50);
  for (std::size_t i = 0; i < unfinished.frames.size(); ++i) {
    EXPECT_EQ(unfinished.frames[i].time, finished.frames[i].time);
    EXPECT_TRUE(unfinished.frames[i].data.image() == finished.frames[i].data.image());
  }
  const std::string packets = "packet=pts_time,data_hash -show_data_hash md5";
  EXPECT_EQ(probe("b.mp4", "a", packets), probe("a.mp4", "a", packets));
  EXPECT_EQ(probe("b.mp4", "v", "stream=nb_frames"), "100");
}

TEST_F(SaveVideo, GoesIntoAPipe) {
  ASSERT_EQ(mkfifo((folder / "pipe.mp4").c_str(), 0600), 0);
  std::future<Reading> reading = std::async(std::launch::async, [&] { return read_all(folder / "pipe.mp4"); });
  save_copy(clip("a.mp4", 5, "-f lavfi -i sine=d=0.2"), folder / "pipe.mp4");
  EXPECT_EQ(reading.get().frames.size(), 5);
}

}
}
