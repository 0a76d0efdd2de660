#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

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
  std::vector<double> tones_in(const std::string& name, const std::string& filters = "", int track = 0) const {
    constexpr int rate = 8000;
    const std::string samples = contents_of(ffmpeg(
        fmt::format("-copyts -i {} -map a:{} -af '{}aresample={}:async=1:min_hard_comp=0.01:first_pts=0' -ac 1 -f u8",
                    name, track, filters, rate),
        "sound.raw"));
    std::vector<double> starts;
    for (int i = 0, last_loud = -rate; i < std::ssize(samples); ++i) {
      if (std::abs(static_cast<unsigned char>(samples[i]) - 128) <= 6) continue;
      if (i - std::exchange(last_loud, i) > rate / 5) starts.push_back(static_cast<double>(i) / rate);
    }
    EXPECT_FALSE(starts.empty()) << name;
    return starts;
  }

  /// Saves frames with these timestamps and arrivals.
  std::vector<double> saved_times(const std::vector<std::array<double, 2>>& stamps, const SourceInfo& source) const {
    const std::unique_ptr<Sink> sink = save("out", folder / "b.mp4", {.source = source});
    for (const auto& [time, utc] : stamps) {
      Result result = result_of(noise(PixelFormat::of(Color::gray), {8, 8}), 0, time);
      result.utc = utc;
      sink->write(result);
    }
    sink->finish();
    return read_all(folder / "b.mp4").times();
  }
};

class EachVideo : public SaveVideo, public WithParamInterface<std::string> {
 protected:
  std::string out() const { return folder / ("out." + GetParam()); }
  double length() const { return std::stod(probe(out(), "v", "format=duration")); }
};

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

TEST_F(SaveVideo, AacThatChangesItsFormatIsConvertedToTheFirst) {
  const std::string sound = "-f lavfi -i sine=d=0.2,adelay=500,apad=whole_dur=1 -c:a aac ";
  const std::string first = contents_of(clip("a.ts", 25, sound + "-ac 2"));
  const std::string second = contents_of(clip("b.ts", 25, sound + "-ar 16000"));
  const std::string third = contents_of(clip("c.ts", 25, sound + "-ac 6"));
  const std::string input = folder.write("joined.ts", first + second + third + first);
  for (const std::string name : {"d.mp4", "d.mkv"}) {
    save_copy(input, folder / name);
    EXPECT_EQ(probe(name, "a", "stream=sample_rate,channels"), "44100,2");
    const std::vector<double> times = read_all(folder / name).times();
    ASSERT_EQ(times.size(), 100);
    EXPECT_THAT(tones_in(name),
                Pointwise(DoubleNear(0.03), {times[0] + 0.5, times[25] + 0.5, times[50] + 0.5, times[75] + 0.5}));
  }
}

TEST_F(SaveVideo, AStrayTimestampMovesNoOtherFrame) {
  EXPECT_THAT(saved_times({{0}, {0.12}, {0.04}, {0.08}, {0.16}, {0.2}}, open(clip("a.mp4", 6))->info()),
              Pointwise(DoubleNear(1e-3), {0.0, 0.12, 0.12, 0.12, 0.16, 0.2}));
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

TEST_P(EachVideo, PlaysWhileItIsUnfinishedAndThenHasItsLengthAndAnIndex) {
  // The sound of MPEG-TS has no header of its own, which an unfinished file needs.
  const std::string input = clip("a.ts", 100, "-f lavfi -i sine=d=3.9 -c:a aac -g 25");
  const std::shared_ptr<Source> source = open(input);
  const std::unique_ptr<Sink> sink = save("out", out(), {.source = source->info(), .threads = 1});
  for (const Frame& frame : read_all(*source).frames) sink->write(result_of(frame.data, 0, frame.time));
  EXPECT_FALSE(std::filesystem::exists(out()));
  const Reading unfinished = read_all(out() + ".partial");
  if (GetParam() != "mp4") {
    EXPECT_EQ(tones_in(out() + ".partial").size(), 1);
  }
  sink->finish();

  const Reading finished = read_all(out());
  EXPECT_EQ(finished.frames.size(), 100);
  EXPECT_EQ(unfinished.error + finished.error, "");
  ASSERT_GE(unfinished.frames.size(), 50);
  for (std::size_t i = 0; i < unfinished.frames.size(); ++i) {
    EXPECT_NEAR(unfinished.frames[i].time - unfinished.frames[0].time, i / 25.0, 1e-3);
    EXPECT_TRUE(unfinished.frames[i].data.image() == finished.frames[i].data.image());
  }
  EXPECT_NEAR(length(), 4, 0.05);
  if (GetParam() == "mp4") {
    EXPECT_EQ(probe(out(), "v", "stream=nb_frames"), "100");
  } else {
    // The table at the front names the index, and the index follows the frames.
    const std::string bytes = contents_of(out());
    const std::string cues = "\x1C\x53\xBB\x6B";
    EXPECT_LT(bytes.find(cues), 200);
    EXPECT_GT(bytes.rfind(cues), bytes.rfind("\x1F\x43\xB6\x75"));
  }
}

TEST_P(EachVideo, GoesIntoAPipeUnlessThatIsClosed) {
  const std::string input = clip("a.mp4", 5, "-f lavfi -i sine=d=0.2");
  ASSERT_EQ(mkfifo(out().c_str(), 0600), 0);
  std::future<Reading> reading = std::async(std::launch::async, [&] { return read_all(out()); });
  save_copy(input, out());
  EXPECT_EQ(reading.get().frames.size(), 5);

  const int reader = ::open(out().c_str(), O_RDONLY | O_NONBLOCK);
  const std::unique_ptr<Sink> sink = save("out", out());
  close(reader);
  EXPECT_THAT(error_of([&] {
                sink->write(result_of(first_image(input)));
                sink->finish();
              }),
              HasSubstr("has closed it"));
}

TEST_P(EachVideo, AFullDiskLeavesWhatPlaysBesideTheEarlierFile) {
  const std::string input = clip("a.mp4", 150);
  save_copy(input, out());
  const std::string earlier = contents_of(out());
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{earlier.size() * 2 / 3, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = error_of([&] { save_copy(input, out()); });
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(error, HasSubstr("File too large"));
  EXPECT_EQ(contents_of(out()), earlier);
  const Reading partial = read_all(out() + ".partial");
  EXPECT_EQ(partial.error, "");
  EXPECT_GE(partial.frames.size(), 50);
}

TEST_P(EachVideo, KeepsUnevenTimesAndRealPauses) {
  // The fourth frame comes after two hours.
  const std::string input = clip("a.mkv", 6, R"(-vf 'setpts=N*N+gte(N\,3)*7200/TB' -fps_mode passthrough)");
  save_copy(input, out());
  EXPECT_THAT(read_all(out()).times(), Pointwise(DoubleNear(1e-6), read_all(input).times()));
}

TEST_P(EachVideo, KeepsSoundThatOutlastsTheVideoUnlessTheRunStopsEarly) {
  const std::string input = clip("a.mkv", 25, "-f lavfi -i sine=d=2 -c:a flac -g 10");
  const std::vector<std::pair<OpenOptions, double>> lengths{{{}, 2},
                                                            {{.rate = 2}, 2},
                                                            {{.keyframes = true}, 2},
                                                            {{.start = 0.4}, 1.6},
                                                            {{.end = 1.5}, 1.5},
                                                            {{.end = 0.6}, 0.6},
                                                            {{.frames = 10}, 0.4},
                                                            {{.frames = 24}, 0.96}};
  for (const auto& [options, seconds] : lengths) {
    save_copy(input, out(), options);
    // A packet of FLAC lasts a tenth of a second.
    EXPECT_NEAR(length(), seconds + 0.05, 0.08) << seconds;
  }
}

TEST_P(EachVideo, KeepsAllTheSoundOfATrimmedMp4) {
  clip("whole.mp4", 50, "-f lavfi -i sine=d=0.3,adelay=2200");
  save_copy(ffmpeg("-ss 0.72 -i whole.mp4 -c copy", "a.mp4"), out());
  EXPECT_EQ(read_all(out()).times().at(0), 0);
  EXPECT_THAT(tones_in(out()), Pointwise(DoubleNear(0.005), {1.48}));
  EXPECT_NEAR(length(), 1.8, 0.06);
}

TEST_P(EachVideo, KeepsEachSoundTrackInStepWhetherItStartsEarlyOrLate) {
  const std::string input = ffmpeg(
      "-itsoffset 0.4 -f lavfi -i testsrc2=s=64x48:d=1 -f lavfi -i sine=d=0.2,adelay=100 -itsoffset 1 -f lavfi -i "
      "sine=d=0.2 -map 0 -map 1 -map 2 -fps_mode passthrough -c:a:0 pcm_s16le -c:a:1 libopus -metadata:s:a:0 "
      "language=fin -metadata:s:a:1 language=deu -disposition:a:0 0 -disposition:a:1 default",
      "a.mkv");
  save_copy(input, out());
  EXPECT_EQ(probe(out(), "a", "stream_tags=language:stream_disposition=default"), "0,fin\n1,deu");
  EXPECT_NEAR(read_all(out()).times().at(0), 0.4, 1e-3);
  EXPECT_THAT(tones_in(out(), "", 0), Pointwise(DoubleNear(0.005), {0.1}));
  EXPECT_THAT(tones_in(out(), "", 1), Pointwise(DoubleNear(0.01), {1.0}));
}

TEST_P(EachVideo, GoesOnWithItsSoundAfterAnyJumpOfTheClock) {
  // FFmpeg takes the second for a wrap, so it seems to lie a day ahead. The fifth does wrap, and the last steps back.
  std::string arguments = "-f lavfi -i sine=d=0.2,adelay=500,apad=whole_dur=1 ";
  const std::array starts{600.0, 0.0, 30000.0, 40000.0, 95441.8, 700.0, 700.6};
  for (const double start : starts)
    arguments += fmt::format("-c:v mpeg2video -c:a mp2 -output_ts_offset {0} {0}.ts ", start);
  clip("-f null -", 25, arguments);
  std::string joined;
  for (const double start : starts) joined += contents_of(folder / fmt::format("{}.ts", start));
  save_copy(folder.write("joined.ts", joined), out());
  const std::vector<double> times = read_all(out()).times();
  ASSERT_EQ(times.size(), 25 * starts.size());
  EXPECT_NEAR(length(), starts.size(), 0.2);
  std::vector<double> tones;
  for (std::size_t i = 0; i < times.size(); i += 25) tones.push_back(times[i] + 0.5);
  EXPECT_THAT(tones_in(out()), Pointwise(DoubleNear(0.04), tones));
}

INSTANTIATE_TEST_SUITE_P(SaveVideo, EachVideo, Values("mp4", "mkv", "webm"),
                         [](const auto& test) { return test.param; });

TEST_F(SaveVideo, SoundOnEitherSideOfASeamIsKeptAndAPartBehindItHasItsOwn) {
  const std::string first = contents_of(clip("a.ts", 25, "-f lavfi -i sine=d=0.2,adelay=1800 -c:a aac"));
  const std::string second = contents_of(clip("b.ts", 25, "-f lavfi -i sine=d=0.2,adelay=700 -c:a aac"));
  const std::string input = folder.write("joined.ts", first + second);
  save_copy(input, folder / "c.mp4");
  const std::vector<double> times = read_all(folder / "c.mp4").times();
  EXPECT_NEAR(times.at(25), 2, 0.1);
  EXPECT_THAT(tones_in("c.mp4"), Pointwise(DoubleNear(0.03), {times[0] + 1.8, times[25] + 0.7}));
  save_copy(input, folder / "c.mp4", {.start = 1.2});
  EXPECT_THAT(tones_in("c.mp4"), Pointwise(DoubleNear(0.03), {0.5}));
}

TEST_F(SaveVideo, APauseInABroadcastKeepsItsLengthIfItIsShortOrTheSoundPlaysOn) {
  for (const auto& [pause, sound] :
       {std::pair{30, ""}, {70, "-f lavfi -i sine=d=71:r=8000 -c:a aac -aac_coder fast"}}) {
    const std::string input =
        clip("a.ts", 10, fmt::format(R"({} -vf 'setpts=N+gte(N\,5)*{}/TB' -fps_mode passthrough)", sound, pause));
    save_copy(input, folder / "b.mp4");
    const std::vector<double> times = read_all(folder / "b.mp4").times();
    EXPECT_NEAR(times.at(5) - times.at(4), pause + 0.04, 1e-3);
  }
}

TEST_F(SaveVideo, WithoutAFileTheTagsSayWhetherALongStepIsAJump) {
  for (const auto& [name, time] : {std::pair{"a.ts", 0.04}, {"a.mkv", 600.04}, {"a.wmv", 600.04}}) {
    const std::unique_ptr<Sink> sink = save("out", folder / "b.mp4");
    for (const Frame& frame : read_all(clip(name, 2, "-vf setpts=N+N*600/TB -fps_mode passthrough")).frames) {
      Result result = result_of(frame.data, 0, frame.time);
      result.tags = frame.tags;
      sink->write(result);
    }
    sink->finish();
    EXPECT_THAT(read_all(folder / "b.mp4").times(), Pointwise(DoubleNear(1e-3), {0.0, time}));
  }
}

TEST_F(SaveVideo, DamagedSoundDoesNotCostTheVideo) {
  // The first loses a packet's sync word, and the second its decoder's tables.
  for (const auto& [codec, mark] : {std::pair<std::string, std::string>{"eac3", "\x0B\x77"}, {"libvorbis", "BCV"}}) {
    std::string bytes = contents_of(clip("a.mkv", 5, "-f lavfi -i sine=d=0.5 -c:a " + codec));
    bytes.replace(bytes.rfind(mark), 2, "xx");
    const std::string input = folder.write("damaged.mkv", bytes);
    const std::unique_ptr<Sink> sink = save("out", folder / "b.mp4", {.source = open(input)->info()});
    for (const Frame& frame : read_all(folder / "a.mkv").frames) sink->write(result_of(frame.data, 0, frame.time));
    sink->finish();
    EXPECT_EQ(read_all(folder / "b.mp4").frames.size(), 5) << codec;
  }
}

TEST_F(SaveVideo, OneWildTimestampIsNeitherAPauseNorAJump) {
  const SourceInfo file = open(clip("a.mp4", 6))->info();
  for (const double wild : {-900.0, 30.0, 1e9, std::nan("")}) {
    EXPECT_THAT(saved_times({{0}, {0.04}, {wild}, {0.12}, {0.16}}, file),
                Pointwise(DoubleNear(1e-3), {0.0, 0.04, 0.08, 0.12, 0.16}));
  }
}

TEST_F(SaveVideo, ALiveClockThatJumpsIsReplacedByTheArrivals) {
  // It jumps back with no pause, forward with none, pauses truly for 100 s, and starts again after 3 s.
  EXPECT_THAT(saved_times({{50, 1000}, {0, 1000.04}, {40, 1000.08}, {140, 1100.08}, {0, 1103.08}}, {.live = true}),
              Pointwise(DoubleNear(1e-3), {0.0, 0.04, 0.08, 100.08, 103.08}));
}

TEST_F(SaveVideo, AFrameThatStandsForLongerThanMp4CanSayIsRepeated) {
  EXPECT_THAT(saved_times({{0, 1000}, {30000, 31000}, {30001, 31001}}, {.live = true}),
              Pointwise(DoubleNear(1e-3), {0, 21600, 30000, 30001}));
}

}
}
