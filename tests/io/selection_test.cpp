// `start`, `end`, `rate`, `keyframes` and a stream's demand, each against a full run of the same file.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "core/demand.hpp"
#include "core/fail.hpp"
#include "io/sources/video_decoder.hpp"
#include "media.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A file's frames as the decoder gives them when it is sent every packet.
struct FullRun {
  explicit FullRun(const std::string& path) {
    io::VideoDecoder decoder({.address = path}, {.threads = 1}, std::make_shared<io::Interrupt>());
    while (std::optional<io::DecodedFrame> frame = decoder.decode()) {
      keys.push_back(frame->key);
      decoder.import(std::move(frame->pixels), frames.emplace_back(Frame{.time = frame->time}));
    }
    damaged = !decoder.damage().empty();
  }

  /// The definition, word for word.
  std::vector<std::int64_t> chosen(const OpenOptions& options) const {
    constexpr double slack = 1e-6;
    std::vector<std::int64_t> all;
    const auto elapsed = [&](std::int64_t index) { return frames[index].time - frames[0].time + slack; };
    for (std::int64_t i = 0; i < std::ssize(frames); ++i)
      if (elapsed(i) >= options.start && elapsed(i) < options.end && (keys[i] || !options.keyframes)) all.push_back(i);
    if (options.rate == 0) return all;
    std::vector<std::int64_t> some;
    for (int k = 0;; ++k) {
      const auto first =
          std::ranges::find_if(all, [&](auto i) { return elapsed(i) >= options.start + (k / options.rate); });
      if (first == all.end()) return some;
      if (some.empty() || some.back() != *first) some.push_back(*first);
    }
  }

  std::vector<Frame> frames;
  std::vector<bool> keys;
  bool damaged = false;
};

std::vector<std::int64_t> indices_of(const Reading& reading) {
  std::vector<std::int64_t> indices;
  indices.reserve(reading.frames.size());
  for (const Frame& frame : reading.frames) indices.push_back(frame.index.value_or(std::ssize(indices)));
  return indices;
}

void expect_as_in(const FullRun& full, const Reading& reading, const std::vector<std::int64_t>& chosen,
                  int period = 1) {
  ASSERT_EQ(indices_of(reading), chosen) << reading.error;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Frame& frame = reading.frames[i];
    ASSERT_EQ(frame.time, full.frames[chosen[i]].time) << "frame " << chosen[i];
    ASSERT_TRUE(i % period != 0 || frame.data == full.frames[chosen[i]].data) << "frame " << chosen[i];
  }
}

/// How many frames the decoder makes for these options, or nothing if the skipper gives up.
std::optional<int> frames_decoded(const std::string& path, const OpenOptions& options) {
  io::VideoDecoder decoder({.address = path}, {.threads = 1}, std::make_shared<io::Interrupt>());
  decoder.add_skipper();
  io::PacketSkipper* skipper = decoder.skipper();
  if (skipper == nullptr) return std::nullopt;
  io::FrameSelector selector(options);
  int count = 0;
  for (bool synchronized = false; !synchronized; ++count) {
    const std::optional<io::DecodedFrame> frame = decoder.decode();
    if (!frame) return std::nullopt;
    selector.next(frame->time, frame->key);
    synchronized = skipper->synchronize(frame->index, frame->pixels->pts);
  }
  skipper->foresee(selector);
  while (const std::optional<io::ExpectedFrame> expected = skipper->front()) {
    if (!skipper->pop()) continue;
    const std::optional<io::DecodedFrame> frame = decoder.decode();
    if (!frame || frame->pixels->pts != expected->pts || decoder.has_failed()) return std::nullopt;
    ++count;
  }
  return skipper->has_given_up() ? std::nullopt : std::optional(count);
}

struct Clip {
  std::string name;
  /// For FFmpeg, from the test pattern.
  std::string encoding;
  /// A shell command that makes `name` from `first`, which then is what was encoded.
  std::string first;
  std::string then;
  /// Whether frames can be left undecoded.
  bool skips = true;
};

void PrintTo(const Clip& clip, std::ostream* out) { *out << clip.name; }

const std::string x264 = "-c:v libx264 -g 20 -bf 3 -b_strategy 0 ";
const std::string open_x264 = x264 + "-x264-params open-gop=1 -g 22 ";
const std::string x265 =
    "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none:keyint=22:min-keyint=22";
const std::string copy = "ffmpeg -v error -nostdin ";
const std::string uneven = "-vf \"select='lt(mod(n*n,7),2)+gt(n,60)*lt(n,80)'\" -fps_mode vfr ";

const std::vector<Clip> clips{
    {"h264.mp4", x264},
    {"h264.ts", x264},
    {"h264.flv", x264},
    {"raw.264", x264},
    {"only_p.mp4", "-c:v libx264 -g 20 -bf 0"},
    {"one_reference.mp4", x264 + "-preset veryfast -g 60"},
    {"one_reference.264", open_x264 + "-refs 1 -x264-params open-gop=1:direct=temporal:slices=2:cqm=jvt -bf 7"},
    {"strict_pyramid.ts", x264 + "-vf fade=in:0:100 -refs 2 -b-pyramid strict -coder vlc -pix_fmt yuv444p10le"},
    {"late.mkv", x264 + "-output_ts_offset 7.3"},
    {"no_cues.mkv", x264 + "-live 1"},
    {"fragments.mp4", x264 + "-movflags frag_keyframe+empty_moov"},
    {"open.mp4", open_x264},
    {"open.ts", open_x264},
    {"open.264", open_x264},
    {"mbaff.mp4", x264 + "-flags +ildct"},
    {"uneven.mp4", uneven + x264 + "-g 10"},
    {"uneven.mkv", uneven + open_x264 + "-g 10"},
    {"edited.mp4", x264, "a.mp4", copy + "-ss 0.5 -i a.mp4 -c copy edited.mp4"},
    {"edited_open.mp4", open_x264, "a.mp4", copy + "-ss 1.1 -i a.mp4 -c copy edited_open.mp4"},
    {"mid_group.ts", x264, "a.ts", "tail -c +5641 a.ts > mid_group.ts"},
    {"mid_open_group.ts", open_x264, "a.ts", "tail -c +5641 a.ts > mid_open_group.ts"},
    {"resized.264", x264 + "-frames:v 50", "a.264",
     copy + "-i a.264 -s 48x32 " + x264 + "-refs 1 b.264 && cat a.264 b.264 b.264 > resized.264"},
    {"refresh.mp4", "-c:v libx264 -x264-params intra-refresh=1:keyint=20", "", "", false},
    {"h264.avi", x264, "", "", false},
    {"untimed.mp4", x264, "a.264", "ffmpeg -v fatal -nostdin -i a.264 -c copy untimed.mp4", false},
    {"hevc.mp4", x265},
    {"hevc.ts", x265},
    {"raw.hevc", x265},
    {"layers.mkv", x265 + ":temporal-layers=1:open-gop=0"},
    {"vp8.webm", "-c:v libvpx -g 20 -deadline realtime"},
    {"vp9.webm", "-c:v libvpx-vp9 -g 20 -cpu-used 5 -auto-alt-ref 1 -lag-in-frames 16"},
    {"av1.mp4", "-c:v libaom-av1 -g 20 -cpu-used 8 -usage realtime"},
    {"mpeg2.ts", "-c:v mpeg2video -g 12 -bf 2"},
    {"mpeg4.mp4", "-c:v mpeg4 -g 12 -bf 2"},
    {"mpeg4.avi", "-c:v mpeg4 -g 12"},
    {"packed.avi", "-c:v libxvid -g 12 -bf 2", "", "", false},
    {"msmpeg4.avi", "-c:v msmpeg4 -g 12"},
    {"mjpeg.avi", "-c:v mjpeg"},
    {"ffv1.mkv", "-c:v ffv1 -g 12", "", "", false},
};

class Selection : public MediaTest, public testing::WithParamInterface<Clip> {};

TEST_P(Selection, GivesWhatAFullRunGives) {
  const Clip& made = GetParam();
  clip(made.first.empty() ? made.name : made.first, 125, made.encoding);
  if (!made.then.empty()) shell(made.then);
  const std::string path = folder / made.name;
  const FullRun full(path);
  ASSERT_GT(full.frames.size(), 40);
  ASSERT_FALSE(full.damaged);
  const double length = full.frames.back().time - full.frames[0].time;

  static int repeats = 0;
  std::mt19937 random(++repeats);
  const auto chance = [&](int one_in) { return random() % one_in == 0; };
  // Half of the times are those of frames, where rounding matters.
  const auto time = [&] {
    const Frame& frame = full.frames[random() % full.frames.size()];
    return chance(2) ? frame.time - full.frames[0].time : length * double(random() % 1000) / 1000;
  };
  for (int draw = 0; draw < 16; ++draw) {
    OpenOptions options{.threads = chance(3) ? 3 : 1, .keyframes = chance(5)};
    if (chance(2)) options.start = time();
    if (chance(3)) options.end = options.start + time() + 0.01;
    if (chance(2)) options.rate = std::array{0.3, 0.5, 1.0, 1.7, 5.0, 12.5, 60.0}[random() % 7];
    const int period = chance(3) ? std::array{2, 5, 31}[random() % 3] : 1;
    SCOPED_TRACE(fmt::format("start {}, end {}, rate {}, keyframes {}, every {}, threads {}", options.start,
                             options.end, options.rate, options.keyframes, period, options.threads));
    const std::shared_ptr<Source> source = open(path, options);
    source->set_demand({.periods = {period}});
    const Reading reading = read_all(*source);
    const std::vector<std::int64_t> chosen = full.chosen(options);
    expect_as_in(full, reading, chosen, period);
    EXPECT_EQ(reading.error.empty(), !chosen.empty()) << reading.error;
  }

  const std::optional<int> decoded = frames_decoded(path, {.rate = 0.45});
  if (made.skips) {
    EXPECT_LT(decoded.value_or(1000), full.frames.size() * 0.5);
  }
}

INSTANTIATE_TEST_SUITE_P(Clips, Selection, testing::ValuesIn(clips), [](const auto& info) {
  std::string name = info.param.name;
  std::ranges::replace(name, '.', '_');
  return name;
});

using Selecting = MediaTest;

TEST_F(Selecting, DecodesOnlyWhatTheChosenFramesReferTo) {
  const std::string path = clip("a.mp4", 200, "-c:v libx264 -g 40 -bf 3 -b_strategy 0 -b-pyramid none -sc_threshold 0");
  // Beside the first few, which show how the file begins: the I-frame 160, the P-frames 164 to 172, and frame 170.
  const int first_few = frames_decoded(path, {.end = 0.01}).value();
  EXPECT_LT(first_few, 10);
  EXPECT_EQ(frames_decoded(path, {.start = 6.8, .end = 6.81}), first_few + 5);
  EXPECT_EQ(frames_decoded(path, {.keyframes = true}), first_few + 4);
}

TEST_F(Selecting, AReferenceThatOnlyUnwantedFramesUseIsNotDecoded) {
  const std::string path = clip("a.mp4", 200, "-c:v libx264 -g 40 -bf 3 -b_strategy 0 -refs 1 -sc_threshold 0");
  // 160, the P-frames 164 to 192, and the B-frames 190 and 189, but none of the B-frames 162 to 186.
  EXPECT_EQ(frames_decoded(path, {.start = 7.56, .rate = 0.1}), frames_decoded(path, {.end = 0.01}).value() + 11);
}

TEST_F(Selecting, SeeksInALargeMp4) {
  // Filler makes it 40 MB a second.
  const std::string path = clip(
      "a.mp4", 100,
      open_x264 +
          "-g 10 -b:v 320M -minrate 320M -maxrate 320M -bufsize 20M -nal-hrd vbr -x264-params open-gop=1:filler=1");
  const auto bytes_read = [] {
    std::string key;
    std::int64_t bytes = 0;
    std::ifstream("/proc/self/io") >> key >> bytes;
    return bytes;
  };
  const FullRun full(path);
  const std::int64_t before = bytes_read();
  const OpenOptions options{.threads = 1, .start = 3.7};
  expect_as_in(full, read_all(path, options), full.chosen(options));
  EXPECT_LT(bytes_read() - before, std::filesystem::file_size(path) * 0.8);
}

TEST_F(Selecting, ReportsDamageAsAFullRunDoes) {
  static int repeats = 0;
  std::mt19937 random(++repeats);
  for (const std::string name : {"a.mp4", "a.mkv", "a.ts"}) {
    const std::string whole = contents_of(clip(name, 125, x264 + "-movflags faststart"));
    for (int draw = 0; draw < 6; ++draw) {
      const std::size_t place = (whole.size() / 3) + (random() % (whole.size() / 2));
      const std::string bytes =
          draw % 2 == 0 ? whole.substr(0, place) : std::string(whole).replace(place, 1500, 1500, 'x');
      const std::string path = folder.write("damaged" + name, bytes);
      SCOPED_TRACE(fmt::format("{} at {}, draw {}", name, place, draw));
      const FullRun full(path);
      for (const OpenOptions& options : {OpenOptions{.threads = 1, .start = 1}, {.threads = 1, .rate = 0.7}}) {
        const Reading reading = read_all(path, options);
        expect_as_in(full, reading, full.chosen(options));
        if (full.damaged) {
          EXPECT_THAT(reading.error, HasSubstr("it is damaged"));
        }
      }
    }
  }
}

TEST_F(Selecting, DamageInTheFirstFrameIsNotForgotten) {
  std::string bytes = contents_of(clip("a.avi", 50, "-c:v mpeg4 -q 2 -g 5"));
  const std::size_t first_picture = bytes.find(std::string("\0\0\1\xb6", 4));
  const std::string path = folder.write("damaged.avi", bytes.replace(first_picture + 300, 100, 100, '\0'));
  ASSERT_TRUE(FullRun(path).damaged);
  EXPECT_THAT(read_all(path, {.threads = 1, .rate = 1}).error, HasSubstr("it is damaged"));
}

TEST_F(Selecting, FramesAfterALostKeyFrameAreMadeUpAsInAFullRun) {
  clip("a.ts", 125, x264);
  const std::string path = ffmpeg("-i a.ts -c copy -bsf:v 'noise=drop=between(n\\,37\\,44)'", "lossy.ts");
  const FullRun full(path);
  ASSERT_LT(full.frames.size(), 120);
  const OpenOptions options{.threads = 1, .start = 2, .rate = 2};
  expect_as_in(full, read_all(path, options), full.chosen(options));
}

TEST_F(Selecting, TimeGoesOnAcrossJoinedRecordings) {
  clip("a.ts", 50, x264);
  shell("cat a.ts a.ts a.ts > joined.ts");
  const std::string path = folder / "joined.ts";
  expect_as_in(FullRun(path), read_all(path, {.start = 1, .end = 5.5, .rate = 1}), {25, 50, 75, 100, 125});
}

TEST_F(Selecting, ALeapOfABroadcastClockDoesNotCount) {
  // FFmpeg takes the step back to 0 for a wrap, so it seems to lead a day ahead.
  const std::string sound = "-f lavfi -i sine=d=2:r=32000 ";
  for (const std::string& inputs : {std::string(), sound}) {
    clip("a.ts", 50, inputs + "-frames:v 50 -output_ts_offset 600 b.ts -frames:v 50 -output_ts_offset 200 c.ts");
    shell("cat b.ts a.ts c.ts > joined.ts");
    const std::string path = folder / "joined.ts";
    expect_as_in(FullRun(path), read_all(path, {.start = 1, .end = 5.5, .rate = 1}), {25, 50, 75, 100, 125});
  }
}

TEST_F(Selecting, ARealPauseCounts) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"a.ts", 30, ""}, {"b.ts", 70, "-f lavfi -i sine=d=71:r=16000"}, {"a.wmv", 70, ""}, {"a.mkv", 30000, ""}};
  for (const auto& [name, pause, sound] : cases) {
    const std::string path =
        clip(name, 10, fmt::format(R"({} -vf 'setpts=N+gte(N\,5)*{}/TB' -fps_mode passthrough)", sound, pause));
    expect_as_in(FullRun(path), read_all(path, {.start = pause + 0.3}), {8, 9});
  }
}

TEST_F(Selecting, ReadsAPipe) {
  const std::string path = clip("a.ts", 100, x264);
  shell("mkfifo pipe");
  const std::jthread writer([&] { shell("cat a.ts > pipe"); });
  expect_as_in(FullRun(path), read_all(folder / "pipe", {.start = 1.5, .rate = 1}), {38, 63, 88});
}

TEST_F(Selecting, ADemandThatGrowsIsMetExactly) {
  const std::string path = clip("a.mp4", 125, x264);
  const FullRun full(path);
  const std::shared_ptr<Source> source = open(path);
  source->set_demand({.periods = {50}});
  int with_pixels = 0;
  for (int i = 0; i < 70; ++i) with_pixels += source->read().value().data.empty() ? 0 : 1;
  EXPECT_EQ(with_pixels, 2);
  source->set_demand({});
  for (int i = 70; i < 125; ++i) ASSERT_TRUE(source->read().value().data == full.frames[i].data) << i;
  EXPECT_FALSE(source->read());
}

TEST_F(Selecting, CountsTheFramesThatItWillGive) {
  const std::string path = clip("a.mp4", 100);
  for (const OpenOptions& options : std::vector<OpenOptions>{{.start = 1},
                                                             {.start = 1, .end = 1.04},
                                                             {.rate = 3},
                                                             {.start = 0.5, .end = 9, .rate = 100},
                                                             {.frames = 2, .rate = 1}})
    EXPECT_EQ(open(path, options)->info().frames, read_all(path, options).frames.size());
}

TEST_F(Selecting, SaysWhatItCannotChoose) {
  const std::string path = clip("a.mp4", 50);
  EXPECT_THAT(read_all(path, {.start = 3}).error, HasSubstr("no frame from 3 s on, since its last is at 1.96 s"));
  EXPECT_THAT(read_all(path, {.start = 1, .keyframes = true}).error, HasSubstr("no key frame from 1 s on"));
  EXPECT_THROW(open(path, {.start = 2, .end = 1}), UsageError);
  EXPECT_THROW(open(path, {.rate = NAN}), UsageError);
  const std::string picture = clip("a.png", 1);
  EXPECT_EQ(read_all(picture, {.start = 3, .rate = 1}).frames.size(), 1);
  EXPECT_THAT(read_all(folder / "", {.rate = 1}).error, HasSubstr("pictures have no times"));
}

TEST(ParseTime, TakesSecondsOrAClock) {
  EXPECT_THAT((std::array{parse_time("90.5"), parse_time("1:30.5"), parse_time("2:01:30"), parse_time("75:00")}),
              ElementsAre(90.5, 90.5, 7290, 4500));
  for (const char* text : {"", "-1", "1:", ":1", "1:60", "1:-2", "1.5:00", "1:2:3:4", "nan", "inf", "5s"})
    EXPECT_THROW(parse_time(text), UsageError) << text;
}

TEST_F(Selecting, ASavedPartStartsAtOnceWithItsOwnSound) {
  // It is silent but for the third second.
  const std::string sound = "-f lavfi -i \"aevalsrc='sin(2000*t)*between(t,2,3)':d=5\" ";
  for (const std::string name : {"a.mp4", "a.ts", "a.avi"}) {
    const std::string path = clip(name, 125, sound + (name == "a.avi" ? "-c:a pcm_s16le" : "-c:a aac"));
    for (const double rate : {0, 2}) {
      SCOPED_TRACE(fmt::format("{} at {}", name, rate));
      save_copy(path, folder / "out.mp4", {.start = 1.6, .end = 3.8, .rate = rate});
      const std::vector<double> times = read_all(folder / "out.mp4").times();
      EXPECT_EQ(times.size(), rate == 0 ? 55 : 5);
      EXPECT_EQ(times.front(), 0);
      EXPECT_NEAR(times.back(), rate == 0 ? 2.16 : 2, 1e-6);
      EXPECT_NEAR(std::stod(probe(folder / "out.mp4", "v:0", "stream=duration")), 2.2, 0.001);
      const std::string samples = contents_of(ffmpeg("-i out.mp4 -ar 1000 -f s8", "out.raw"));
      const auto loud = [](char sample) { return std::abs(static_cast<signed char>(sample)) > 30; };
      EXPECT_NEAR(samples.size(), 2200, 50);
      EXPECT_NEAR(std::ranges::find_if(samples, loud) - samples.begin(), 400, 10);
    }
  }
  save_copy(folder / "a.mp4", folder / "out.mp4", {.start = 1, .rate = 0.3});
  EXPECT_NEAR(std::stod(probe(folder / "out.mp4", "v:0", "stream=duration")), 4, 0.03);
}

}
}
