// A damaged video never loses frames without an error, and a sound one never gives an error.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <random>

#include "core/demand.hpp"
#include "core/fail.hpp"
#include "io/ffmpeg/demuxer.hpp"
#include "peers.hpp"

namespace skerry::test {
namespace {

using namespace testing;

const std::string x264 = "-c:v libx264 -preset veryfast -g 12 ";
const std::string x265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=12:pools=none ";
const std::string mpeg2 = "-c:v mpeg2video -q 2 -bf 2 ";
const std::string mpeg4 = "-c:v mpeg4 -q 2 -bf 2 ";
const std::string mjpeg = "-c:v mjpeg -pix_fmt yuvj420p ";
const std::string vp8 = "-c:v libvpx -g 12 -cpu-used 8 ";
const std::string vp9 = "-c:v libvpx-vp9 -g 12 -cpu-used 8 -deadline realtime ";
const std::string av1 = "-c:v libaom-av1 -usage realtime -cpu-used 8 -g 12 -crf 10 ";
/// It outlasts the video.
const std::string sound = "-f lavfi -i sine=d=2.5:r=48000 -b:a 32k ";
const std::string fragmented = "-movflags frag_keyframe+empty_moov ";

/// Which cuts the format lets a reader notice.
enum class Cuts : std::uint8_t { all, within_units, none };

struct Sample {
  std::string name;
  std::string arguments;
  Cuts cuts = Cuts::all;
};

std::string name_of(const TestParamInfo<Sample>& info) {
  std::string name = info.param.name;
  std::ranges::replace(name, '.', '_');
  return name;
}

class Damage : public MediaTest {
 protected:
  Reading from_file(const std::string& name, const std::string& bytes, const OpenOptions& options = {}) const {
    return read_all(folder.write("copy_of_" + name, bytes), options);
  }

  Reading from_server(const std::string& name, const std::string& bytes, const OpenOptions& options = {}) const {
    if (!server_) server_.emplace(folder, web_server());
    folder.write("served_" + name, bytes);
    return read_all(fmt::format("http://{}/served_{}", server_->address(), name), options);
  }

  static Reading from_pipe(const std::string& bytes, const OpenOptions& options = {}) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0 || fcntl(ends[1], F_SETPIPE_SZ, static_cast<int>(bytes.size())) < 0 ||
        write(ends[1], bytes.data(), bytes.size()) != std::ssize(bytes))
      fail("cannot fill a pipe");
    close(ends[1]);
    const int saved = dup(STDIN_FILENO);
    dup2(ends[0], STDIN_FILENO);
    Reading reading = read_all("-", options);
    dup2(saved, STDIN_FILENO);
    close(saved);
    close(ends[0]);
    return reading;
  }

  static std::vector<std::size_t> packet_positions(const std::string& path) {
    io::Demuxer demuxer({.address = path});
    demuxer.select(*demuxer.best_track(AVMEDIA_TYPE_VIDEO));
    const io::PacketPtr packet(av_packet_alloc());
    std::vector<std::size_t> positions;
    while (demuxer.read(*packet))
      if (packet->pos >= 0) positions.push_back(packet->pos);
    return positions;
  }

  static std::string zeroed(std::string bytes, std::size_t at, std::size_t count) {
    std::fill_n(bytes.data() + at, std::min(count, bytes.size() - at), '\0');
    return bytes;
  }

  /// In full, with each way of choosing frames, from a pipe, and from a server.
  void expect_sound(const std::string& path) const {
    SCOPED_TRACE(path);
    const std::string count = probe(path, "v:0 -v quiet -count_frames", "stream=nb_read_frames");
    const Reading reading = read_all(path, {.threads = 3});
    EXPECT_EQ(reading.error, "");
    EXPECT_EQ(reading.frames.size(), std::stoul(count));
    for (const OpenOptions& options :
         {OpenOptions{.threads = 1, .start = 0.5}, {.end = 0.5}, {.rate = 1.5}, {.keyframes = true}})
      EXPECT_EQ(read_all(path, options).error, "");
    const std::shared_ptr<Source> source = open(path);
    source->set_demand({.periods = {7}});
    EXPECT_EQ(read_all(*source).error, "");
    EXPECT_EQ(from_pipe(contents_of(path)).error, "");
    EXPECT_EQ(from_server(std::filesystem::path(path).filename(), contents_of(path)).error, "");
  }

 private:
  mutable std::optional<Peer> server_;
};

class DamageIn : public Damage, public WithParamInterface<Sample> {};

// `--gtest_repeat` draws more.
TEST_P(DamageIn, NeverLosesFramesWithoutAnError) {
  const auto& [name, arguments, cuts] = GetParam();
  const std::string path = clip(name, 50, arguments);
  const std::string whole = contents_of(path);
  const Reading full = read_all(path);
  ASSERT_EQ(full.error, "");
  ASSERT_EQ(from_pipe(whole).error, "");
  ASSERT_EQ(from_server(name, whole).error, "");
  const std::vector<std::size_t> packets = packet_positions(path);
  ASSERT_THAT(packets, Not(IsEmpty()));

  static std::map<std::string, int> repeats;
  std::mt19937 random(++repeats[name]);
  const auto anywhere = [&] { return random() % whole.size(); };
  const auto at_packet = [&] { return packets[random() % packets.size()]; };
  const bool is_raw = cuts == Cuts::none;
  int losses = 0;
  const auto expect_noticed = [&](const std::string& what, const std::string& bytes) {
    const OpenOptions options{.threads = random() % 3 == 0 ? 3 : 1};
    const std::string_view way = std::array{"file", "pipe", "server"}[random() % 3];
    const Reading reading = way == "file"   ? from_file(name, bytes, options)
                            : way == "pipe" ? from_pipe(bytes, options)
                                            : from_server(name, bytes, options);
    if (reading.frames.size() >= full.frames.size()) return;
    ++losses;
    EXPECT_NE(reading.error, "") << what << ", from a " << way << ": " << reading.frames.size() << " frames";
  };
  const auto cut = [&](std::size_t at) { expect_noticed(fmt::format("cut at {}", at), whole.substr(0, at)); };
  const auto zero = [&](std::size_t at, std::size_t count) {
    // Where the file does not show its end, these are the room that a recorder reserved.
    if (cuts != Cuts::all && at + count >= whole.size() && at % 512 != 0) return;
    const std::string bytes = zeroed(whole, at, count);
    // In a raw stream, zeros that lead up to a start code are padding.
    const std::size_t next = bytes.find_first_not_of('\0', at);
    if (is_raw && next != std::string::npos && bytes[next] == 1) return;
    expect_noticed(fmt::format("{} zeros at {}", count, at), bytes);
  };

  for (const std::size_t at : {std::size_t{0}, packets[0], packets[0] + 400, (whole.size() - 1) / 512 * 512})
    zero(at, 512);
  for (int draw = 0; draw < 2; ++draw) {
    zero(anywhere() / 512 * 512, 512);
    zero(anywhere() / 4096 * 4096, 4096 << draw);
    zero(at_packet(), 512);
    zero(cuts == Cuts::all ? anywhere() : anywhere() / 512 * 512, whole.size());
    if (cuts == Cuts::within_units) cut(at_packet() + 5);
    if (cuts != Cuts::all) continue;
    cut(anywhere());
    // FFmpeg's position is that of the unit's header in some containers, and 8 bytes after it in AVI.
    cut(at_packet() - (name.ends_with(".avi") ? 8 : 0));
  }
  EXPECT_GT(losses, 0);
}

INSTANTIATE_TEST_SUITE_P(Each, DamageIn,
                         ValuesIn<Sample>({{"index_last.mp4", x264},
                                           {"index_first.mp4", x264 + "-bf 0 -movflags faststart"},
                                           {"hevc.mp4", sound + x265 + "-movflags faststart"},
                                           {"av1.mp4", av1 + "-movflags faststart"},
                                           {"fragmented.mp4", sound + x264 + fragmented, Cuts::within_units},
                                           {"dash.mp4", x264 + "-movflags dash+global_sidx+skip_trailer+frag_keyframe"},
                                           {"mjpeg.mov", mjpeg + "-movflags faststart"},
                                           {"h264.mkv", sound + x264},
                                           {"live.mkv", x265 + "-live 1 -cluster_time_limit 400", Cuts::within_units},
                                           {"vp8.webm", vp8},
                                           {"vp9.webm", sound + vp9},
                                           {"mpeg4.avi", sound + mpeg4},
                                           {"mjpeg.avi", mjpeg},
                                           {"h264.flv", sound + x264 + "-c:a aac"},
                                           {"live.flv", x264 + "-flvflags no_duration_filesize", Cuts::within_units},
                                           {"h264.ts", x264, Cuts::within_units},
                                           {"mpeg2.ts", sound + mpeg2, Cuts::within_units},
                                           {"hevc.m2ts", sound + x265, Cuts::within_units},
                                           {"mpeg2.vob", sound + mpeg2, Cuts::within_units},
                                           {"wmv2.wmv", sound + "-c:v wmv2 -q 2"},
                                           {"theora.ogv", sound + "-c:v libtheora -q:v 8 -page_duration 200000"},
                                           {"mpeg2.mxf", mpeg2},
                                           {"vp9.ivf", vp9},
                                           {"raw.y4m", "-s 32x24", Cuts::within_units},
                                           {"raw.dv", "-s 720x576 -frames 3", Cuts::within_units},
                                           {"av1.obu", av1, Cuts::within_units},
                                           {"raw.264", x264, Cuts::none},
                                           {"raw.265", x265, Cuts::none},
                                           {"raw.m2v", mpeg2, Cuts::none}}),
                         name_of);

TEST_F(Damage, AServedFileIsFollowedThoughItsSoundIsLeaptOver) {
  const Peer without_ranges(folder, web_server("--no-ranges"));
  for (const std::string name : {"a.avi", "a.mov", "a.mkv"}) {
    const std::string path =
        clip(name, 20, "-f lavfi -i sine=d=1:r=192000:samples_per_frame=40000 -c:a pcm_s32le -movflags faststart");
    const std::string whole = contents_of(path);
    const std::string cut = whole.substr(0, packet_positions(path)[15] - (name == "a.avi" ? 8 : 0));
    for (const auto& [bytes, is_cut] : {std::pair(whole, false), {cut, true}}) {
      EXPECT_EQ(from_server(name, bytes).error.empty(), !is_cut) << name;
      EXPECT_EQ(read_all("http://" + without_ranges.address() + "/served_" + name).error.empty(), !is_cut) << name;
    }
  }
}

TEST_F(Damage, PacketsThatMpegTsHasLostAreNoticed) {
  const std::string path = clip("a.ts", 50, x264 + "-bf 0");
  const std::string whole = contents_of(path);
  const std::vector<std::size_t> packets = packet_positions(path);
  // The frame before a key frame is the hard one: nothing refers to it, and a new recording could start after it.
  for (const int frame : {5, 11, 23, 48}) {
    const Reading reading = from_file("a.ts", whole.substr(0, packets[frame]) + whole.substr(packets[frame] + 188));
    EXPECT_THAT(reading.error, HasSubstr("it is damaged")) << frame;
  }
}

TEST_F(Damage, JunkAtTheEndOfMpegTsDoesNotHideALoss) {
  const std::string path = clip("a.ts", 50, x264 + "-bf 0");
  const std::string whole = contents_of(path);
  const std::size_t lost = packet_positions(path)[23];
  std::string bytes = whole.substr(0, lost) + whole.substr(lost + 188);
  // FFmpeg takes these for packets of 204 bytes.
  for (int i = 0; i < 300; ++i) bytes += "?G" + std::string(202, '?');
  EXPECT_THAT(from_file("a.ts", bytes).error, HasSubstr("it is damaged"));
}

TEST_F(Damage, AnOpenDmlFileThatEndsAfterItsFirstPartIsCut) {
  // FFmpeg starts a second part only after 1 GB, but leaves room for the list of the parts' indexes.
  std::string bytes = contents_of(clip("a.avi", 10, mjpeg));
  const std::size_t list = bytes.find("JUNK");
  ASSERT_EQ(bytes.substr(list + 16, 4), "00dc");
  bytes.replace(list, 4, "indx");
  bytes[list + 12] = 1;
  bytes[list + 32 + 3] = 0x40;
  const Reading reading = from_pipe(bytes);
  EXPECT_EQ(reading.frames.size(), 10);
  EXPECT_THAT(reading.error, HasSubstr("cut short"));
}

TEST_F(Damage, AFragmentMayBeCutAfterAnyOfItsBoxes) {
  const std::string whole = contents_of(clip("a.mp4", 30, x264 + fragmented));
  const std::size_t start = whole.rfind("moof") - 4;
  for (std::size_t end = start + 4; end <= whole.rfind("mdat") + 4; end += 4)
    EXPECT_THAT(from_pipe(whole.substr(0, end)).error, HasSubstr("it is damaged")) << end - start;
}

TEST_F(Damage, AZeroedTableOfAnMp4IsNoticed) {
  const std::string whole = contents_of(clip("a.mp4", 300, x264 + "-bf 0"));
  const std::size_t sizes_end = whole.rfind("stco") - 4;
  const Reading reading = from_file("a.mp4", zeroed(whole, sizes_end - 512, 512));
  EXPECT_LT(reading.frames.size(), 300);
  EXPECT_THAT(reading.error, HasSubstr("it is damaged"));
}

// A decoder is content with the hidden frame alone.
TEST_F(Damage, AFrameThatSharesItsPacketWithAHiddenOneIsChecked) {
  const auto is_damaged = [](AVCodecID codec, const std::string& packet) {
    AVCodecParameters track{};
    track.codec_id = codec;
    return io::PacketCheck(track).is_damaged(packet);
  };
  const std::string two_obus = "\x32\3abc\x32\3def";
  EXPECT_FALSE(is_damaged(AV_CODEC_ID_AV1, two_obus));
  EXPECT_TRUE(is_damaged(AV_CODEC_ID_AV1, zeroed(two_obus, 4, 6)));
  const std::string superframe = "\x84xyz\x86xyz\xc1\4\4\xc1";
  EXPECT_FALSE(is_damaged(AV_CODEC_ID_VP9, superframe));
  EXPECT_TRUE(is_damaged(AV_CODEC_ID_VP9, zeroed(superframe, 6, 6)));
  EXPECT_FALSE(is_damaged(AV_CODEC_ID_VP9, zeroed(superframe.substr(4), 4, 4)));
}

TEST_F(Damage, ARawMjpegStreamMustEndWithAWholeFrame) {
  const std::string whole = contents_of(clip("a.mjpeg", 10, mjpeg));
  EXPECT_EQ(from_file("a.mjpeg", whole).error, "");
  EXPECT_THAT(from_file("a.mjpeg", whole.substr(0, whole.size() - 40)).error, HasSubstr("cut short"));
}

TEST_F(Damage, CountsInFramesThatAreLeftUndecodedButNotAfterTheEnd) {
  for (const std::string name : {"a.mp4", "a.mkv", "a.ts"}) {
    const std::string path = clip(name, 200, x264 + "-movflags faststart");
    const std::string bytes = zeroed(contents_of(path), packet_positions(path)[150], 512);
    EXPECT_THAT(from_file(name, bytes, {.keyframes = true}).error, HasSubstr("it is damaged")) << name;
    EXPECT_EQ(from_file(name, bytes, {.threads = 1, .end = 1}).error, "") << name;
  }
}

using Sound = Damage;

TEST_F(Sound, RecordingsThatStartAnywhere) {
  for (const std::string& codec : {x264 + "-x264-params open-gop=1", x265, mpeg2}) {
    const std::string whole = contents_of(clip("a.ts", 75, codec));
    expect_sound(folder.write("within_a_packet.ts", whole.substr((whole.size() / 4) + 77)));
    expect_sound(ffmpeg("-v quiet -i a.ts -ss 0.1 -c copy -copyinkf", "late.mkv"));
    expect_sound(ffmpeg("-v quiet -ss 0.7 -i late.mkv -t 1.5 -c copy -movflags faststart", "trimmed.mp4"));
  }
}

TEST_F(Sound, JoinedRecordings) {
  const std::string first = contents_of(clip("a.ts", 25, x264));
  for (const std::string offset : {"0", "1", "1.5", "3600"})
    expect_sound(folder.write(
        "joined.ts", first + contents_of(clip("b.ts", 25, fmt::format("{}-output_ts_offset {}", x264, offset)))));
  const std::string program = contents_of(clip("a.mpg", 25, mpeg2));
  expect_sound(folder.write("joined.mpg", program + program));
}

TEST_F(Sound, RecordingsOfAnotherSizeOrShapeAreJoinedWithoutLoss) {
  for (const std::string& codec : {std::string("-c:v mpeg1video "), mpeg2, mpeg4}) {
    const std::string first = contents_of(clip("a.ts", 14, codec));
    for (const std::string change : {"-s 32x32", "-aspect 16:9"}) {
      const std::string bytes =
          first + contents_of(clip("b.ts", 14, fmt::format("{}{} -output_ts_offset 0.56", codec, change)));
      for (const Reading& reading : {from_file("a.ts", bytes, {.threads = 3}), from_pipe(bytes, {.threads = 1})}) {
        EXPECT_EQ(reading.error, "");
        EXPECT_EQ(reading.frames.size(), 28) << codec << change;
      }
      EXPECT_EQ(from_file("a.ts", bytes, {.start = 0.8}).frames.back().index, 27) << codec << change;
    }
  }
}

TEST_F(Sound, UnusualStreams) {
  const std::string gaps = "-vf 'select=lt(mod(n\\,10)\\,4)' -fps_mode vfr ";
  const std::string palettes = "-vf 'split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1' ";
  const std::vector<Sample> samples{{"dropped_frames.avi", gaps + mjpeg},
                                    {"uneven.flv", gaps + x264},
                                    {"uneven.ivf", gaps + vp8},
                                    {"uneven.ts", gaps + x264},
                                    {"packed.avi", "-c:v libxvid -bf 2"},
                                    {"interlaced.ts", x264 + "-flags +ildct+ilme"},
                                    {"stuffed.m2v", mpeg2 + "-b:v 500k -minrate 500k -maxrate 500k -bufsize 100k"},
                                    {"video_cd.mpg", sound + "-target pal-vcd"},
                                    {"black.avi", "-vf drawbox=t=fill -s 640x480 " + mjpeg},
                                    {"black.mkv", "-vf drawbox=t=fill -c:v rawvideo -pix_fmt gray"},
                                    {"palettes.avi", palettes + "-c:v rawvideo"},
                                    {"live.webm", vp8 + "-live 1"},
                                    {"unseekable.avi", mpeg4 + "-seekable 0"},
                                    {"unseekable.wmv", "-seekable 0"},
                                    {"unseekable.mxf", "-seekable 0"}};
  for (const Sample& sample : samples) expect_sound(clip(sample.name, 50, sample.arguments));
}

TEST_F(Sound, HiddenFrames) {
  for (const std::string codec : {"libvpx", "libvpx-vp9"}) {
    const std::string options = fmt::format("-c:v {} -auto-alt-ref 1 -lag-in-frames 16 -cpu-used 4 ", codec);
    clip("-", 50, options + "-pass 1 -f null");
    for (const std::string name : {"a.webm", "a.ivf"}) expect_sound(clip(name, 50, options + "-pass 2"));
  }
}

TEST_F(Sound, ATagMayFollow) {
  const std::string tag = "TAGa title" + std::string(118, '\0');
  const std::vector<Sample> samples{{"a.mp4", x264},
                                    {"fragmented.mp4", x264 + fragmented},
                                    {"a.mkv", x264},
                                    {"a.avi", mpeg4},
                                    {"a.flv", x264},
                                    {"a.wmv", ""},
                                    {"a.ogv", ""},
                                    {"a.mxf", ""},
                                    {"live.mkv", x264 + "-live 1", Cuts::within_units},
                                    {"a.ts", x264, Cuts::within_units},
                                    {"a.mpg", mpeg2, Cuts::within_units}};
  for (const auto& [name, arguments, cuts] : samples) {
    const std::string whole = contents_of(clip(name, 10, arguments));
    EXPECT_EQ(from_file(name, whole + tag).error, "") << name;
    EXPECT_TRUE(cuts != Cuts::all || from_file(name, whole + std::string(1000, '\0')).error.empty()) << name;
  }
}

TEST_F(Sound, RoomThatARecorderReservedIsToldFromLostSectors) {
  const std::vector<Sample> samples{{"a.mp4", x264 + "-movflags frag_keyframe+empty_moov+skip_trailer"},
                                    {"a.mkv", x264 + "-live 1"},
                                    {"a.flv", x264 + "-flvflags no_duration_filesize"},
                                    {"a.ts", mpeg2},
                                    {"a.y4m", ""},
                                    {"a.264", x264}};
  for (const auto& [name, arguments, cuts] : samples) {
    std::string whole;
    // It must not happen to end with a sector.
    for (int frames = 10; (whole.size() + 8) % 512 < 16; ++frames) whole = contents_of(clip(name, frames, arguments));
    for (const std::size_t zeros : {8, 100'000}) {
      EXPECT_EQ(from_file(name, whole + std::string(zeros, '\0')).error, "") << name;
      EXPECT_EQ(from_pipe(whole + std::string(zeros, '\0')).error, "") << name;
    }
    EXPECT_NE(from_pipe(whole + std::string(100'000, '\0') + "more").error, "") << name;
  }
  // These start with a sector and with a packet.
  const std::string program = contents_of(clip("a.mpg", 50, mpeg2));
  EXPECT_THAT(from_file("a.mpg", zeroed(program, 8192, program.size())).error, HasSubstr("it is damaged"));

  const std::string large_free_box = std::string("\1\0\0\10free", 8) + std::string(std::size_t{1} << 24, '\0');
  EXPECT_EQ(from_file("a.mp4", contents_of(folder / "a.mp4") + large_free_box).error, "");
}

TEST_F(Sound, AFileThatIsFinishedWhileItIsRead) {
  for (const std::string name : {"a.mkv", "a.flv", "a.avi", "a.y4m"}) {
    const std::string whole = contents_of(clip(name, 300, name == "a.y4m" ? "" : "-q 1 -crf 1 -preset ultrafast"));
    const std::size_t so_far = whole.size() * 9 / 10;
    const std::string path = folder.write("growing_" + name, whole.substr(0, so_far));
    const std::shared_ptr<Source> source = open(path, {.threads = 1});
    ASSERT_TRUE(source->read());
    std::ofstream(path, std::ios::binary | std::ios::app) << whole.substr(so_far);
    const Reading rest = read_all(*source);
    EXPECT_EQ(rest.error, "") << name;
    EXPECT_EQ(rest.frames.size(), 299) << name;
  }
}

TEST_F(Sound, AVideoThatIsStillBeingSaved) {
  const std::vector<Frame> frames = read_all(clip("a.mp4", 25)).frames;
  const std::unique_ptr<Sink> sink = save("out", folder / "out.mp4");
  for (int i = 0; i < 400; ++i) sink->write(result_of(frames[i % 25].data, i, i / 25.0));
  expect_sound(folder.write("so_far.mp4", contents_of(folder / "out.mp4.partial")));
  sink->finish();
  EXPECT_EQ(read_all(folder / "out.mp4").error, "");
}

}
}
